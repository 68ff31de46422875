import com.sun.source.tree.ClassTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreeScanner;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The loop around one call, in the form that the call's text needs. */
final class Loop {
    /** An exception has the line where its statement starts, so this is on the call's first. */
    static final String VALUE = "var callcost_value = (";

    private static final Pattern NO_VALUE = Pattern.compile(
        "'void'|cannot infer type for local variable callcost_value|switch expression");
    private static final String EXPRESSION = VALUE + """
        $call
                );
                callcost.Worker.keep(callcost_value);""";
    private static final String STATEMENTS = """
        if (callcost.Worker.ALWAYS) {
        $call
                ;}""";
    private static final String RUN = """
        public Object callcost_run(long callcost_calls) throws Throwable {
            %s
        }""";
    private static final String EXPRESSION_LOOP = """
        if (callcost_calls == 0) return null;
            for (;;) {
        %s
                if (--callcost_calls == 0) return callcost.Worker.result(callcost_value);
            }""";
    private static final String PLAIN_LOOP = """
        Object callcost_value = null;
            for (long callcost_i = 0; callcost_i < callcost_calls; callcost_i++)
                %s
            return callcost_value;""";
    private static final String WITH_BEFORE = """
        $before;
            callcost.Worker.resume();
            try {
        %s
            } finally {
                callcost.Worker.pause();
            }""";

    private enum Form { EXPRESSION, STATEMENTS, RETURNS, RETURNS_VALUE }

    private final Text call;
    private final Text before;
    private final int answer;
    private final Draft asExpression;
    private final Draft asStatements;
    private final Draft beforeAsStatements;
    private Form form;

    Loop(Text call, Text before, int answer) throws Refusal {
        this.before = before == null ? null : before.bare();
        this.call = call.bare();
        this.answer = answer;
        asExpression = new Draft("var v = (" + this.call.source() + "\n)");
        asStatements = new Draft(this.call.source());
        beforeAsStatements = new Draft(before == null ? "" : this.before.source());
    }

    Text call() {
        return call;
    }

    Text before() {
        return before;
    }

    List<Draft> drafts() {
        return List.of(asExpression, asStatements, beforeAsStatements);
    }

    List<String> load() {
        return List.of("callcost_unit" + call.unit(), String.valueOf(call.call()),
            String.valueOf(answer), String.valueOf(before != null));
    }

    /** Those that belong to no method or lambda that the statements define. */
    private static List<ReturnTree> returnsIn(List<? extends StatementTree> statements) {
        List<ReturnTree> found = new ArrayList<>();
        new TreeScanner<Void, Void>() {
            @Override
            public Void visitReturn(ReturnTree node, Void unused) {
                found.add(node);
                return null;
            }

            @Override
            public Void visitLambdaExpression(LambdaExpressionTree node, Void unused) {
                return null;
            }

            @Override
            public Void visitClass(ClassTree node, Void unused) {
                return null;
            }
        }.scan(statements, null);
        return found;
    }

    /** Its drafts have to be parsed first. */
    void chooseForm() throws Refusal {
        List<ReturnTree> early = returnsIn(beforeAsStatements.statements());
        if (!early.isEmpty()) {
            throw before.refusal(beforeAsStatements.offsetOf(early.get(0)),
                "`before` can't return");
        }
        // `List<T> a = b` also parses as two comparisons.
        boolean declares =
            asStatements.isSound() && asStatements.statements().get(0) instanceof VariableTree;
        form = asExpression.isSound() && !declares ? Form.EXPRESSION : formOfStatements();
    }

    private Form formOfStatements() {
        List<ReturnTree> returns = returnsIn(asStatements.statements());
        return returns.isEmpty() ? Form.STATEMENTS
            : returns.stream().allMatch(each -> each.getExpression() == null) ? Form.RETURNS
            : Form.RETURNS_VALUE;
    }

    /** Whether an error of javac's shows that what parses as an expression has no value. */
    boolean learn(String error) {
        boolean hasNoValue = form == Form.EXPRESSION && NO_VALUE.matcher(error).find();
        form = hasNoValue ? formOfStatements() : form;
        return hasNoValue;
    }

    /** `$before` and `$call` stand for those texts. */
    String template() {
        String breakable = "do {\n" + STATEMENTS + "\n        } while (false);";
        if (before == null && form == Form.EXPRESSION) {
            return RUN.formatted(EXPRESSION_LOOP.formatted(EXPRESSION));
        } else if (before == null && form == Form.STATEMENTS) {
            return RUN.formatted(PLAIN_LOOP.formatted(breakable));
        }
        String once = switch (form) {
            case EXPRESSION -> EXPRESSION + "\n        return callcost_value;";
            case RETURNS -> STATEMENTS;
            default -> breakable + "\n        return null;";
        };
        String turn = form == Form.RETURNS ? "callcost_call();"
            : before != null ? "callcost_value = callcost_call();"
            : "callcost.Worker.keep(callcost_value = callcost_call());";
        return "%s callcost_call() throws Throwable {\n%s\n}\n%s".formatted(
            form == Form.RETURNS ? "void" : "Object",
            before == null ? once : WITH_BEFORE.formatted(once),
            RUN.formatted(PLAIN_LOOP.formatted(turn)));
    }
}
