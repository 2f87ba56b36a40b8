/**
 * Safe stage retry for remote shuffle services: a {@link io.shuffleseal.retry.Coordinator} on the
 * driver, a {@link io.shuffleseal.retry.Gate} and a {@link io.shuffleseal.retry.Reaper} on each
 * server, and a {@link io.shuffleseal.retry.TaskFilter} in each reader.
 *
 * <p>It needs the native library: without that, calls throw {@link IllegalStateException} with the
 * cause. Everything but a builder is thread-safe. A bad argument, such as a negative id, is an
 * {@link IllegalArgumentException}, and other failures are a {@link
 * io.shuffleseal.retry.StageRetryException}.
 *
 * <p>An {@link AutoCloseable} holds native memory until it is closed. Using it after that is an
 * {@link IllegalStateException}. So is closing it during a call, from another thread or from a
 * callback: that call still finishes, and the memory is released when it has.
 */
package io.shuffleseal.retry;
