import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.zip.CRC32;
import javax.tools.ToolProvider;

/**
 * Starts compile/Javac.java, whose classes it keeps, since to make them takes as long as a build.
 * Its arguments are that folder, a folder to keep them in, and those to pass on.
 */
public final class Compile {
    private Compile() {}

    public static void main(String[] arguments) throws Exception {
        File[] sources = new File(arguments[0]).listFiles();
        Arrays.sort(sources);
        CRC32 digest = new CRC32();
        for (File source : sources) {
            digest.update(Files.readAllBytes(source.toPath()));
        }
        File store = new File(arguments[1]);
        File classes = new File(store, Long.toHexString(digest.getValue()));
        if (!new File(classes, "Javac.class").exists()) {
            store.mkdirs();
            File made = Files.createTempDirectory(store.toPath(), "new").toFile();
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none",
                    "-XDstringConcat=inline", "-cp", arguments[0], "-d", made.getPath(),
                    new File(arguments[0], "Javac.java").getPath())
                != 0) {
                System.exit(1);
            }
            // Another run may have been faster.
            classes = made.renameTo(classes) ? classes : made;
        }
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toURI().toURL()})) {
            Object rest = Arrays.copyOfRange(arguments, 2, arguments.length);
            loader.loadClass("Javac").getMethod("main", String[].class).invoke(null, rest);
        }
    }
}
