import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** As much of JSON as a request and a reply need, since the JDK has none. */
final class Json {
    private final String text;
    private int at;

    private Json(String text) {
        this.text = text;
    }

    static Object read(String text) {
        return new Json(text).value();
    }

    /** A member of an object that was read, as the type that the caller knows it to have. */
    @SuppressWarnings("unchecked")
    static <T> T get(Object object, String key) {
        return (T) ((Map<?, ?>) object).get(key);
    }

    static String write(Object value) {
        if (value instanceof Map<?, ?> map) {
            StringJoiner members = new StringJoiner(",", "{", "}");
            map.forEach((key, member) -> members.add(write(key) + ":" + write(member)));
            return members.toString();
        } else if (value instanceof List<?> list) {
            StringJoiner items = new StringJoiner(",", "[", "]");
            list.forEach(item -> items.add(write(item)));
            return items.toString();
        } else if (value instanceof String string) {
            StringBuilder quoted = new StringBuilder("\"");
            for (char each : string.toCharArray()) {
                boolean isPlain = each >= ' ' && each != '"' && each != '\\';
                quoted.append(isPlain ? each : String.format("\\u%04x", (int) each));
            }
            return quoted.append('"').toString();
        }
        return String.valueOf(value);
    }

    /** The next character that is neither space nor a separator. */
    private char peek() {
        while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
        return text.charAt(at);
    }

    private boolean take(char wanted) {
        boolean isNext = peek() == wanted;
        at += isNext ? 1 : 0;
        return isNext;
    }

    private Object value() {
        if (take('{')) {
            Map<Object, Object> map = new LinkedHashMap<>();
            while (!take('}')) {
                map.put(value(), value());
            }
            return map;
        } else if (take('[')) {
            List<Object> list = new ArrayList<>();
            while (!take(']')) {
                list.add(value());
            }
            return list;
        } else if (take('"')) {
            return restOfString();
        }
        int start = at;
        while (Character.isLetterOrDigit(text.charAt(at))) {
            at++;
        }
        String word = text.substring(start, at);
        return switch (word) {
            case "null" -> null;
            case "true", "false" -> Boolean.valueOf(word);
            default -> Integer.valueOf(word);
        };
    }

    private String restOfString() {
        StringBuilder string = new StringBuilder();
        for (char next = text.charAt(at++); next != '"'; next = text.charAt(at++)) {
            if (next != '\\') {
                string.append(next);
            } else if (text.charAt(at++) == 'u') {
                string.append((char) Integer.parseInt(text, at, at + "XXXX".length(), 16));
                at += "XXXX".length();
            } else {
                string.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at - 1))));
            }
        }
        return string.toString();
    }
}
