import { MAX_RECORD_BYTES, type TopicSpec } from '../event-log.js';

/** A batch's header and a record's framing count against the broker's limit too. */
export const FRAMING_BYTES = 128;
export const DEFAULT_REPLICAS = 3;

export type TopicConfigs = Readonly<Record<string, string | number>>;

export interface Replication {
  readonly replicationFactor?: number | undefined;
  readonly minInSyncReplicas?: number | undefined;
}

export const eventTopicConfigs = ({ retentionMs, input }: TopicSpec): TopicConfigs => ({
  'cleanup.policy': 'delete',
  'retention.ms': Number.isFinite(retentionMs) ? retentionMs : -1,
  'retention.bytes': -1,
  ...(input ? { 'message.timestamp.type': 'LogAppendTime' } : {}),
});

/** Adds what every topic gets. With three replicas a commit survives one broker, and goes on without it. */
export const withStandardConfigs = (
  configs: TopicConfigs,
  { replicationFactor = DEFAULT_REPLICAS, minInSyncReplicas }: Replication,
): TopicConfigs => ({
  ...configs,
  'max.message.bytes': MAX_RECORD_BYTES + FRAMING_BYTES,
  'min.insync.replicas': minInSyncReplicas ?? (replicationFactor > 2 ? 2 : 1),
});
