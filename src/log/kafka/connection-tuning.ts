/** Changes to each kafkajs connection, all for speed alone. */
import { borrow } from '../../bytes/buffer-pool.js';
import type { Connection, ConnectionPool, ProtocolCall } from './kafkajs-internals.js';
import { WireWriter } from './wire.js';

const SIZE_BYTES = 4;
/** A larger size may be no size at all, as from a port that speaks another protocol. */
const MAX_ASSEMBLED_BYTES = 2 ** 23;

/** With nothing queued, kafkajs would still look at its queue every millisecond. */
function calmWhenIdle({ requestQueue }: Connection): void {
  const schedule = requestQueue.scheduleCheckPendingRequests.bind(requestQueue);
  requestQueue.scheduleCheckPendingRequests = () => requestQueue.pending.length > 0 && schedule();
}

/** kafkajs copies a request twice to put a header before it. Here its parts go to the socket as they are. */
async function sendUncopied<Result>(
  connection: Connection,
  { request, response }: ProtocolCall<Result>,
  body: readonly Buffer[],
): Promise<Result> {
  await connection.authenticate();
  connection.failIfNotConnected();
  const { apiKey, apiVersion, apiName } = request;
  const correlationId = connection.nextCorrelationId();
  const header = new WireWriter()
    .int(4, 0)
    .int(2, apiKey)
    .int(2, apiVersion)
    .int(4, correlationId)
    .string(connection.clientId)
    .out.view();
  const size = body.reduce((sum, part) => sum + part.length, header.length - 4);
  header.writeInt32BE(size);
  const sendRequest = (): void => {
    const { socket } = connection;
    socket.cork();
    for (const part of [header, ...body]) socket.write(part);
    socket.uncork();
  };

  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) =>
    connection.requestQueue.push({
      entry: { apiKey, apiVersion, apiName, correlationId, resolve, reject },
      expectResponse: true,
      sendRequest,
    }),
  );
  const decoded = await response.decode(payload);
  connection.requestQueue.maybeThrottle(decoded.clientSideThrottleTime);
  return response.parse(decoded);
}

/** kafkajs keeps a response's chunks, and then joins them. Here each goes to its place as it comes. */
function assembleResponses(connection: Connection): void {
  const processData = connection.processData.bind(connection);
  let response: Buffer | undefined;
  let filled = 0;
  connection.processData = (chunk) => {
    if (!response) {
      const isStart =
        connection.bytesBuffered === 0 && !connection.authHandlers && chunk.length >= SIZE_BYTES;
      const size = isStart ? SIZE_BYTES + chunk.readInt32BE() : 0;
      if (size <= chunk.length || size > MAX_ASSEMBLED_BYTES) return processData(chunk);
      response = borrow(size);
      filled = 0;
    }
    const taken = chunk.copy(response, filled);
    filled += taken;
    if (filled < response.length) return;
    const whole = response;
    response = undefined;
    // With an empty chunk before it, it would be copied.
    connection.chunks = [];
    processData(whole);
    if (taken < chunk.length) connection.processData(chunk.subarray(taken));
  };
}

export function tune({ pool }: ConnectionPool): void {
  for (const connection of pool) {
    calmWhenIdle(connection);
    assembleResponses(connection);
    const send = connection.send.bind(connection);
    connection.send = (call) =>
      call.body ? sendUncopied(connection, call, call.body) : send(call);
  }
}
