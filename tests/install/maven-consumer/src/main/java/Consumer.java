import io.shuffleseal.Algorithm;
import io.shuffleseal.ChecksumMismatchException;
import io.shuffleseal.NonEmptyChecksum;
import io.shuffleseal.retry.BlockLayout;
import io.shuffleseal.retry.StageRetryException;
import java.util.Arrays;
import java.util.OptionalInt;

/** Uses the library. An argument names the {@code ShuffleSeal} class of a second copy to load. */
public final class Consumer {
  public static void main(String[] arguments) throws ReflectiveOperationException {
    long[] lengths = new long[200];
    Arrays.fill(lengths, 1);
    OptionalInt known = OptionalInt.of(0xf3b9e8a5);
    NonEmptyChecksum.verify(lengths, Algorithm.CRC32, known);
    for (String copy : arguments) {
      System.out.println("and beside it " + Class.forName(copy).getMethod("backend").invoke(null));
    }
    lengths[7] = 0;
    try {
      NonEmptyChecksum.verify(lengths, Algorithm.CRC32, known);
    } catch (ChecksumMismatchException e) {
      System.out.println(e);
    }
    try {
      BlockLayout.DEFAULT.blockId(Long.MAX_VALUE, 0, 0);
    } catch (StageRetryException e) {
      // Native code threw this one, under whatever name it has now.
      System.out.println(e);
    }
  }
}
