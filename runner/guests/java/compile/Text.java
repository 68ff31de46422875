import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A setup, a `before` or a call. A setup's `call` is -1. */
record Text(String name, String source, int unit, int call) {
    Text with(String otherSource) {
        return new Text(name, otherSource, unit, call);
    }

    /** Without the semicolon and the comments at its end. */
    Text bare() throws Refusal {
        String outline = Outline.of(this).stripTrailing();
        return with(source.substring(0, outline.length() - (outline.endsWith(";") ? 1 : 0)));
    }

    /** An error of the reply. Line 0 stands for the generated lines around a call. */
    Map<String, Object> error(int line, String message) {
        Map<String, Object> error = new HashMap<>(Map.of("unit", unit, "message", message));
        if (call >= 0) {
            error.put("call", call);
        }
        if (line > 0) {
            error.putAll(Map.of("text", name, "line", line));
        }
        return error;
    }

    /** For what javac would not see, or not at its line. */
    Refusal refusal(int at, String cause) {
        int line = (int) source.substring(0, at + 1).lines().count();
        return new Refusal(List.of(error(line, "error: " + cause)));
    }
}
