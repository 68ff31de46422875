/** An error that javac would not see, or not at its line. */
final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    Refusal(String text, int at, String cause) {
        super(String.format("%d: error: %s", text.substring(0, at + 1).lines().count(), cause));
    }
}
