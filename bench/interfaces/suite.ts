import { onServers } from '../harness/servers.js';
import type { Suite } from '../harness/suite.js';
import type { Case } from './case.js';
import { embeddedLogCases } from './embedded-log.js';
import { feedCases } from './feeds.js';
import { httpCases } from './http-writes.js';
import { idleCases } from './idle.js';
import { startUpCases } from './start-up.js';
import { writeAndReadCases } from './write-and-read.js';

const CASES: Record<string, Case> = {
  ...startUpCases,
  ...writeAndReadCases,
  ...httpCases,
  ...embeddedLogCases,
  ...feedCases,
  ...idleCases,
};

/** The command line and the HTTP API. The library is in the `client` suite. */
export const suite: Suite = {
  cases: Object.keys(CASES),
  run: (options) =>
    onServers(options.cases, async (name, servers) => ({
      case: name,
      ...(await CASES[name]!({ ...options, servers })),
    })),
};
