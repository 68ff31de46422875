import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * Java's compile program: makes a class of each unit, with a loop for each call. Its arguments are
 * the folder with its own classes and the worker's, and the request.
 */
public final class Main {
    private Main() {}

    /** Workers also start in other folders; and only javac's launcher knows `folder/*`. */
    private static String usersClassPath() {
        List<String> paths = new ArrayList<>();
        for (String entry : System.getenv().getOrDefault("CLASSPATH", "").split(":", -1)) {
            File file = Path.of(entry).toAbsolutePath().normalize().toFile();
            File[] jars = file.getName().equals("*")
                ? file.getParentFile().listFiles((in, name) -> name.matches(".*\\.(jar|JAR)"))
                : null;
            Arrays.stream(jars == null ? new File[] {file} : jars)
                .sorted()
                .forEach(each -> paths.add(each.getPath()));
        }
        return ":" + String.join(":", paths);
    }

    private static Object replyTo(Object request, Path build) throws IOException, Refusal {
        List<Unit> units = new ArrayList<>();
        for (Object asked : Json.<List<?>>get(request, "units")) {
            units.add(new Unit(units.size(), asked));
        }
        List<Loop> loops = units.stream().flatMap(unit -> unit.loops().stream()).toList();
        Draft.parse(loops.stream().flatMap(loop -> loop.drafts().stream()).toList());
        for (Loop loop : loops) {
            loop.chooseForm();
        }
        boolean isBuiltin = Json.get(request, "builtin");
        String classPath = isBuiltin ? "" : usersClassPath();
        new Javac(units, build, build + classPath).compile();
        // Any class on the user's class path may change.
        return Map.of("start", List.of("-cp", "$build" + classPath, "callcost.Worker"),
            "reusable", isBuiltin, "units", units.stream().map(Unit::reply).toList());
    }

    public static void main(String[] arguments) throws IOException {
        Path request = Path.of(arguments[1]);
        Path build = request.getParent();
        Path worker = Files.createDirectory(build.resolve("callcost"));
        for (File file : new File(arguments[0], "callcost").listFiles()) {
            Files.copy(file.toPath(), worker.resolve(file.getName()));
        }
        Object reply;
        try {
            reply = replyTo(Json.read(Files.readString(request)), build);
        } catch (Refusal refusal) {
            reply = Map.of("errors", refusal.errors());
        }
        Files.write(build.resolve("reply.json"), Json.write(reply).getBytes("UTF-8"));
    }
}
