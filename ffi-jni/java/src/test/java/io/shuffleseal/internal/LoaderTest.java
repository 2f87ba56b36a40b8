package io.shuffleseal.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;

import io.shuffleseal.Probe;
import io.shuffleseal.internal.AwkwardLoader.Trouble;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Starts a JVM for each way in which loading can go wrong. Relocation is in tests/install/maven.
 */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LoaderTest {
  private static final String FOLDER = "-Dshuffleseal.native.dir";
  private static final String LIBRARY = "-Dshuffleseal.native.library";

  @TempDir Path work;
  private Path tmp;
  private Path jar;
  private final List<ChildJvm> children = new ArrayList<>();

  @BeforeEach
  void layOut() throws IOException {
    tmp = Files.createDirectory(work.resolve("temporary files"));
    jar = new TestJar().writeTo(work.resolve("shuffle-seal.jar"));
  }

  @AfterEach
  void nothingIsLeftBehind() {
    children.forEach(child -> child.process.destroyForcibly());
    assertArrayEquals(new String[0], tmp.toFile().list());
  }

  @Test
  void theJarAloneLoadsInSilence() throws Exception {
    assertTrue(start(probe()).assertNative().output().matches("backend=\\w+"));
  }

  @Test
  void offSkipsTheLoadInAnyLetterCase() throws Exception {
    start(probe("-Dshuffleseal.native=OFF ", FOLDER + "=" + work.resolve("missing"))).assertJava();
  }

  @Test
  void anUnknownModeIsAnError() throws Exception {
    start(probe("-Dshuffleseal.native=required")).assertFails("=required", "auto, require or off");
  }

  @Test
  void theBackendCanBeForcedButNotToAnUnknownOne() throws Exception {
    ProcessBuilder command = probe();
    command.environment().put("SHUFFLE_SEAL_BACKEND", "portable");
    assertEquals("backend=portable", start(command).output());
    command.environment().put("SHUFFLE_SEAL_BACKEND", "mmx");
    start(command).assertFails("\"mmx\"", "SHUFFLE_SEAL_BACKEND", "portable");
  }

  @ParameterizedTest
  @CsvSource({"noexec, mounted noexec", "ro, Read-only file system", "size=16k, No space left"})
  void aTemporaryFolderThatIsMountedBadlyCanBeReplaced(String options, String cause)
      throws Exception {
    start(onMount(options, probe())).assertJava(tmp.toString(), cause, FOLDER, LIBRARY);
    start(onMount(options, probe(FOLDER + "=" + work))).assertNative();
    start(onMount(options, probe(LIBRARY + "=" + install()))).assertNative();
  }

  @Test
  void aMissingTemporaryFolderIsNamedOnOneLine() throws Exception {
    String missing = "-Djava.io.tmpdir=" + work.resolve("not\nthere");
    start(probe(missing)).assertJava("not?there", "NoSuchFileException", FOLDER);
    start(probe(missing, FOLDER + "=" + tmp)).assertNative();
  }

  @Test
  void aJarWithoutLibrariesRunsInJavaUnlessNativeIsRequiredOrInstalled() throws Exception {
    new TestJar().withoutLibraries().writeTo(jar);
    String cause = "the jar has no library for " + Platform.target();
    start(probe()).assertJava(cause, LIBRARY);
    start(probe("-Dshuffleseal.native=require")).assertFails("=require is set", cause, LIBRARY);
    start(probe(LIBRARY + "=" + install())).assertNative();
  }

  @Test
  void anUnsupportedCpuRunsInJava() throws Exception {
    start(probe("-Dos.arch=s390x")).assertJava("no library for s390x-", LIBRARY);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aLibraryForAnotherCpuIsRefused() throws Exception {
    TestJar wrong = new TestJar();
    int elfMachine = 18;
    int s390 = 22;
    wrong.library()[elfMachine] = (byte) s390;
    wrong.writeTo(jar);
    start(probe()).assertJava("could not be loaded", "library for " + Platform.target(), LIBRARY);
  }

  @Test
  void aLibraryOfAnotherReleaseIsRefused() throws Exception {
    String other = NativeLibrary.VERSION.replaceAll("\\d", "9");
    new TestJar().ofRelease(other).writeTo(jar);
    start(probe(LIBRARY + "=" + install()))
        .assertJava(
            "is of release " + NativeLibrary.VERSION + ", and the jar of " + other, LIBRARY);
  }

  @Test
  void theJarsLibraryStandsInForAMissingInstalledOne() throws Exception {
    start(probe(LIBRARY + "=" + work.resolve("gone.so"))).assertNative("gone.so", LIBRARY);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aHalfCopiedLibraryIsNotLoaded() throws Exception {
    Path half =
        Files.write(work.resolve("half.so"), Arrays.copyOf(new TestJar().library(), 100_000));
    start(probe(LIBRARY + "=" + half)).assertNative("half.so is truncated", LIBRARY);
  }

  @Test
  void classLoadersComeAndGo() throws Exception {
    start(java(ownJdk(), ClassLoaders.class)).assertNative();
  }

  @Test
  void anInstalledLibraryServesOneClassLoaderAndTheJarsTheOthers() throws Exception {
    String output =
        start(
                java(
                    ownJdk(),
                    ClassLoaders.class,
                    "-Dshuffleseal.native=require",
                    LIBRARY + "=" + install()))
            .output();
    assertTrue(output.contains("already loaded in another classloader"), output);
    assertEquals(5, output.split("backend=", -1).length - 1, output);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "READ_.*")
  void theLibraryLoadsInSilenceDespite(Trouble trouble) throws Exception {
    start(with(trouble)).assertNative();
  }

  @ParameterizedTest
  @CsvSource({"READ_FAILS, Stale file handle", "READ_ENDS_EARLY, ends early"})
  void anUnreadableJarIsNotBlamedOnTheFolder(Trouble trouble, String cause) throws Exception {
    ChildJvm child = start(with(trouble));
    child.assertJava("could not be read from the jar", cause, LIBRARY);
    assertFalse(child.output().contains(FOLDER), child.output());
    assertFalse(child.output().contains(tmp.toString()), child.output());
  }

  @Test
  void manyJvmsStartAtOnce() throws Exception {
    for (int i = 0; i < 8; i++) {
      start(probe());
    }
    for (ChildJvm child : children) {
      child.assertNative();
    }
  }

  @Test
  void aKilledJvmLeavesNothing() throws Exception {
    ProcessBuilder command = probe("-Dshuffleseal.native=require");
    command.command().add("wait");
    ChildJvm child = start(command);
    assertTrue(child.readLine().startsWith("backend="));
    assertEquals(128 + 9, child.process.destroyForcibly().waitFor());
  }

  @Test
  void onlyCopiesThatWereAbandonedLongAgoAreSweptUp() throws Exception {
    FileTime longAgo = FileTime.fromMillis(0);
    Path abandoned =
        Files.setLastModifiedTime(
            Files.createFile(tmp.resolve("shuffle-seal-extracted-1.tmp")), longAgo);
    Path loading = Files.createFile(tmp.resolve("shuffle-seal-extracted-2.tmp"));
    Path unrelated =
        Files.setLastModifiedTime(Files.createFile(tmp.resolve("shuffle-seal-0.1.0.so")), longAgo);
    start(probe()).assertNative();
    assertFalse(Files.exists(abandoned));
    assertTrue(Files.deleteIfExists(loading));
    assertTrue(Files.deleteIfExists(unrelated));
  }

  @Test
  void anInterruptedThreadExtractsAWholeAndPrivateCopy() throws Exception {
    Thread.currentThread().interrupt();
    try (ExtractedLibrary library = ExtractedLibrary.extract()) {
      assertTrue(Thread.interrupted());
      Path copy = library.file().toPath();
      assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)));
      assertArrayEquals(new TestJar().library(), Files.readAllBytes(copy));
    }
  }

  @Test
  @EnabledIfSystemProperty(
      named = "jdk25",
      matches = ".+",
      disabledReason = "make check-java-jdks runs it")
  void jdk25LoadsUnlessNativeAccessIsDenied() throws Exception {
    String jdk = System.getProperty("jdk25");
    String allow = "--enable-native-access=ALL-UNNAMED";
    String deny = "--illegal-native-access=deny";
    assertTrue(
        start(java(jdk, Probe.class, allow, deny)).assertNative().output().matches("backend=\\w+"));
    // The JDK itself warns, and names the flag.
    assertTrue(start(java(jdk, Probe.class)).assertNative().output().contains(allow));
    start(java(jdk, Probe.class, deny)).assertJava("IllegalCallerException", allow);
  }

  @Test
  @EnabledIfSystemProperty(
      named = "jdk25",
      matches = ".+",
      disabledReason = "make check-java-jdks runs it")
  void jdk25RefusesTheBufferOfAClosedArena() throws Exception {
    String output =
        start(java(System.getProperty("jdk25"), ClosedArena.class, "-Dshuffleseal.native=require"))
            .output();
    assertTrue(output.contains("IllegalStateException: Already closed"), output);
  }

  private Path install() throws IOException {
    return Files.write(work.resolve("installed.so"), new TestJar().library());
  }

  private static String ownJdk() {
    return System.getProperty("java.home");
  }

  private ProcessBuilder probe(String... flags) {
    return java(ownJdk(), Probe.class, flags);
  }

  private ProcessBuilder with(Trouble trouble) {
    ProcessBuilder command = java(ownJdk(), AwkwardLoader.class);
    command.command().add(trouble.name());
    return command;
  }

  private ProcessBuilder java(String jdk, Class<?> main, String... flags) {
    ProcessBuilder java =
        new ProcessBuilder(Paths.get(jdk, "bin", "java").toString(), "-Xint", "-XX:+UseSerialGC");
    java.environment()
        .keySet()
        .removeAll(
            Arrays.asList(
                "SHUFFLE_SEAL_BACKEND", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    java.command().add("-Djava.io.tmpdir=" + tmp);
    java.command().addAll(Arrays.asList(flags));
    java.command()
        .addAll(
            Arrays.asList("-cp", jar + File.pathSeparator + "target/test-classes", main.getName()));
    return java;
  }

  /**
   * Runs a command with a file system of its own on the temporary folder, which it must leave
   * empty. No other process sees the mount.
   */
  private ProcessBuilder onMount(String options, ProcessBuilder command) throws Exception {
    String script =
        "mount -t tmpfs -o " + options + " tmpfs \"$0\" && \"$@\" && [ -z \"$(ls -A \"$0\")\" ]";
    List<String> mount =
        Arrays.asList("env", "LC_ALL=C", "unshare", "-rm", "sh", "-c", script, tmp.toString());
    ProcessBuilder trial = new ProcessBuilder("true");
    trial.command().addAll(0, mount);
    ChildJvm tried = start(trial);
    String refusal = tried.output();
    if (tried.process.exitValue() != 0) {
      String reason = "SKIPPED: can't mount a folder with " + options + " here: " + refusal;
      System.err.println(reason);
      abort(reason);
    }
    command.command().addAll(0, mount);
    return command;
  }

  private ChildJvm start(ProcessBuilder command) throws IOException {
    ChildJvm child = new ChildJvm(command);
    children.add(child);
    return child;
  }
}
