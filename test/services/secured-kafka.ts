import { type Certificates, makeCertificates } from './certificates.js';
import { runKafkaJava, startKafkaCluster } from './kafka-cluster.js';
import { freePort, LOOPBACK } from './ports.js';
import { startInTemporaryFolder } from './temporary-folder.js';

export const USER = 'worker';
export const PASSWORD = 'hunter2-s3cret';

/** One broker that enforces ACLs. Each field but the last two is a listener's address. */
export interface SecuredKafka {
  /** No TLS and no login, and allowed everything: the administrator's way in. */
  readonly open: string;
  /** Wants a client certificate, whose subject is the user. */
  readonly mutualTls: string;
  /** TLS, then PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. */
  readonly saslTls: string;
  /** No TLS, and PLAIN only. */
  readonly sasl: string;
  readonly certificates: Certificates;
  stop(): Promise<void>;
}

const PLAIN_USERS = `org.apache.kafka.common.security.plain.PlainLoginModule required user_${USER}="${PASSWORD}";`;
const SCRAM_USERS = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';

export function startSecuredKafka(): Promise<SecuredKafka> {
  return startInTemporaryFolder('secured-kafka', async (folder) => {
    const certificates = await makeCertificates(folder);
    const address = async (): Promise<string> => `${LOOPBACK}:${await freePort()}`;
    const [open, mutualTls, saslTls, sasl] = [
      await address(),
      await address(),
      await address(),
      await address(),
    ];
    const controller = await address();
    const listeners = `PLAINTEXT://${open},SSL://${mutualTls},SASL_SSL://${saslTls},SASL_PLAINTEXT://${sasl}`;
    const cluster = await startKafkaCluster({
      settings: {
        listeners: `${listeners},CONTROLLER://${controller}`,
        'advertised.listeners': listeners,
        'controller.quorum.voters': `0@${controller}`,
        'listener.security.protocol.map':
          'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT',
        'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
        'super.users': 'User:ANONYMOUS',
        'ssl.keystore.type': 'PEM',
        'ssl.keystore.location': certificates.serverStore,
        'ssl.truststore.type': 'PEM',
        'ssl.truststore.location': certificates.ca,
        'listener.name.ssl.ssl.client.auth': 'required',
        'sasl.enabled.mechanisms': 'PLAIN',
        'listener.name.sasl_plaintext.plain.sasl.jaas.config': PLAIN_USERS,
        'listener.name.sasl_ssl.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
        'listener.name.sasl_ssl.plain.sasl.jaas.config': PLAIN_USERS,
        'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': SCRAM_USERS,
        'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': SCRAM_USERS,
        // Logins run out, as on managed clusters. kafkajs renews one ten seconds early.
        'listener.name.sasl_ssl.scram-sha-512.connections.max.reauth.ms': 10_200,
      },
    });
    // Kafka changes one of a user's credentials at a time.
    for (const mechanism of ['SCRAM-SHA-256', 'SCRAM-SHA-512']) {
      await runKafkaJava('org.apache.kafka.tools.ConfigCommand', [
        ...['--bootstrap-server', open, '--alter', '--user', USER],
        ...['--add-config', `${mechanism}=[password=${PASSWORD}]`],
      ]);
    }
    return { open, mutualTls, saslTls, sasl, certificates, stop: cluster.stop };
  });
}
