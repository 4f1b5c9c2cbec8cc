// Preloaded into each worker by `npm run chaos -- --without-transactions`, to show that the checker
// can fail. Outputs then go out ahead of the transaction that saves state and offsets.

import { OutageError } from '../../src/diagnostics/errors.ts';
import { KafkaAppender } from '../../src/log/kafka/kafka-appender.ts';
import { Producer } from '../../src/log/kafka/producer.ts';

const PATIENCE_MS = 60_000;
const { open } = Producer;
const isState = ({ topic }) => topic.includes('.state.');

Producer.open = async (options, spec) => {
  const producer = await open(options, spec);
  const appender = new KafkaAppender(options);
  const send = producer.send.bind(producer);
  const close = producer.close.bind(producer);
  producer.send = async (parcels) => {
    const outputs = parcels.filter((parcel) => !isState(parcel));
    await appender.append(outputs, PATIENCE_MS).catch((error) => {
      throw new OutageError(error.message);
    });
    await send(parcels.filter(isState));
  };
  producer.close = () => {
    appender.close();
    close();
  };
  return producer;
};
