/**
 * A checksum of which shuffle partitions hold data. Start at {@link
 * io.shuffleseal.NonEmptyChecksum}.
 */
package io.shuffleseal;
