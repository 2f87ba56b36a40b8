package io.shuffleseal.internal;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;

/** Runs {@code Probe} in a class loader whose resources give the trouble named by an argument. */
public final class AwkwardLoader extends URLClassLoader {
  enum Trouble {
    /** The JVM's shared handle of the jar is closed in the middle of every read. */
    SHARED_HANDLE_CLOSED,
    /** Reads go through a channel, and the thread has been interrupted beforehand. */
    INTERRUPTED_BEFORE,
    /** Reads go through a channel, and the thread is interrupted in the middle of the first. */
    INTERRUPTED_MEANWHILE,
    /** Resources have streams, but no URLs. */
    NO_URL,
    /** Resources have streams, and URLs that can't be opened. */
    DEAD_URL,
    /** Every read fails in the middle. */
    READ_FAILS,
    /** Every read ends in the middle, without an error. */
    READ_ENDS_EARLY
  }

  private final Trouble trouble;
  private boolean hasInterrupted;

  private AwkwardLoader(URL[] classPath, Trouble trouble) {
    super(classPath, null);
    this.trouble = trouble;
  }

  public static void main(String[] arguments) throws Exception {
    AwkwardLoader loader =
        new AwkwardLoader(ClassLoaders.classPath(), Trouble.valueOf(arguments[0]));
    if (loader.trouble == Trouble.INTERRUPTED_BEFORE) {
      loader.interruptOnce();
    }
    ClassLoaders.probe(loader);
    if (Thread.interrupted() != loader.hasInterrupted) {
      throw new AssertionError("the load changed the thread's interrupt status");
    }
  }

  @Override
  public URL findResource(String name) {
    URL real = super.findResource(name);
    if (real == null || trouble == Trouble.NO_URL) {
      return null;
    }
    try {
      return new URL("awkward", "", -1, name, new Handler(real));
    } catch (MalformedURLException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public InputStream getResourceAsStream(String name) {
    if (trouble != Trouble.NO_URL && trouble != Trouble.DEAD_URL) {
      return super.getResourceAsStream(name);
    }
    try {
      return super.findResource(name).openStream();
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private void interruptOnce() {
    if (!hasInterrupted) {
      hasInterrupted = true;
      Thread.currentThread().interrupt();
    }
  }

  /** Passes each connection on to the JDK's own for jars. */
  private final class Handler extends URLStreamHandler {
    private final URL real;

    Handler(URL real) {
      this.real = real;
    }

    @Override
    protected URLConnection openConnection(URL url) throws IOException {
      if (trouble == Trouble.DEAD_URL) {
        throw new IOException("this URL is only a name");
      }
      return new URLConnection(url) {
        @Override
        public void connect() {}

        @Override
        public InputStream getInputStream() throws IOException {
          URLConnection jar = real.openConnection();
          jar.setUseCaches(getUseCaches());
          return new TroubledStream(jar.getInputStream(), real);
        }
      };
    }
  }

  /** Its first read is sound. */
  private final class TroubledStream extends FilterInputStream {
    private final URL real;
    private final ReadableByteChannel channel;
    private boolean begun;

    TroubledStream(InputStream in, URL real) {
      super(in);
      this.real = real;
      this.channel = Channels.newChannel(in);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      if (begun) {
        if (trouble == Trouble.SHARED_HANDLE_CLOSED) {
          ((JarURLConnection) real.openConnection()).getJarFile().close();
        } else if (trouble == Trouble.INTERRUPTED_MEANWHILE) {
          interruptOnce();
        } else if (trouble == Trouble.READ_FAILS) {
          throw new IOException("Stale file handle");
        } else if (trouble == Trouble.READ_ENDS_EARLY) {
          return -1;
        }
      }
      begun = true;
      return channel.read(ByteBuffer.wrap(buffer, offset, length));
    }
  }
}
