import java.util.List;
import java.util.Map;

/** Ends the program with errors for the reply. */
final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    private final transient List<Map<String, Object>> errors;

    Refusal(List<Map<String, Object>> errors) {
        this.errors = errors;
    }

    List<Map<String, Object>> errors() {
        return errors;
    }
}
