import { destination, type Logger, pino, stdTimeFunctions } from 'pino';

export type { Logger };

/** JSON lines on standard error, written at once so that a crash loses none. */
export const createLogger = (level: string): Logger =>
  pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ fd: 2, sync: true }),
  );
