package io.shuffleseal.internal;

import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs {@code Probe} in two class loaders at once, and in a third once those are collected. */
public final class ClassLoaders {
  private ClassLoaders() {}

  public static void main(String[] arguments) throws Exception {
    ClassLoader first = probe(newLoader());
    ClassLoader second = probe(newLoader());
    WeakReference<ClassLoader> collected = new WeakReference<>(probe(first));
    probe(second);
    first = null;
    second = null;
    while (collected.get() != null) {
      System.gc();
    }
    probe(newLoader());
  }

  private static ClassLoader newLoader() throws Exception {
    return new URLClassLoader(classPath(), null);
  }

  static URL[] classPath() throws Exception {
    String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator, -1);
    URL[] urls = new URL[classPath.length];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = new File(classPath[i]).toURI().toURL();
    }
    return urls;
  }

  static ClassLoader probe(ClassLoader loader) throws Exception {
    loader
        .loadClass("io.shuffleseal.Probe")
        .getMethod("main", String[].class)
        .invoke(null, (Object) new String[0]);
    return loader;
  }
}
