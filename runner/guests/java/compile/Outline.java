import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A text without its comments, and without what its literals and brackets hold. */
final class Outline {
    private static final Pattern INERT = Pattern.compile("""
        (?xs) (?<comment> //[^\\n]*+ | /\\*.*?\\*/ ) | "{3} (?: [^"\\\\] | \\\\. | "(?!"") )*+ "{3}
        | " (?: [^"\\\\\\n] | \\\\. )*+ " | ' (?: [^'\\\\\\n] | \\\\. )++ '""");

    private Outline() {}

    static String of(Text text) throws Refusal {
        char[] outline = text.source().toCharArray();
        for (Matcher inert = INERT.matcher(text.source()); inert.find();) {
            Arrays.fill(outline, inert.start(), inert.end(),
                inert.group("comment") == null ? '"' : ' ');
        }
        Deque<Integer> open = new ArrayDeque<>();
        for (int at = 0; at < outline.length; at++) {
            int closes = ")]}".indexOf(outline[at]);
            if (closes >= 0 && open.isEmpty()) {
                throw text.refusal(at, "'" + outline[at] + "' closes nothing");
            } else if (closes >= 0 && outline[open.peek()] != "([{".charAt(closes)) {
                break;
            } else if (closes >= 0) {
                Arrays.fill(outline, open.pop() + 1, at, ' ');
            } else if ("([{".indexOf(outline[at]) >= 0) {
                open.push(at);
            }
        }
        if (!open.isEmpty()) {
            int at = open.peek();
            throw text.refusal(at, "'" + outline[at] + "' is never closed");
        }
        return new String(outline);
    }
}
