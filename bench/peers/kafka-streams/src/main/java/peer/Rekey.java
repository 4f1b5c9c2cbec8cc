package peer;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** Gives a keyless write its id as the key, so that it can be repartitioned. */
final class Rekey extends ContextualProcessor<Bytes, byte[], Bytes, byte[]> {
  private final WriteDecoder write;

  Rekey(int writeSchemaId) {
    write = new WriteDecoder(writeSchemaId);
  }

  @Override
  public void process(Record<Bytes, byte[]> record) {
    try {
      context().forward(record.withKey(write.idOf(record.value())));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
