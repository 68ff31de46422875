import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreeScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finishes the methods that make one call each. */
final class Calls extends TreeScanner<Void, Void> {
    private static final String HEAD = "callcost_call() throws Throwable {";

    private final Map<Integer, String> insertions = new TreeMap<>();
    private final Trees trees;
    private final CompilationUnitTree tree;
    private boolean isInCall;

    private Calls(JavacTask task) throws IOException {
        tree = task.parse().iterator().next();
        trees = Trees.instance(task);
    }

    static String finish(Javac javac, String unit) throws IOException {
        if (!unit.contains(HEAD)) {
            return unit;
        }
        Calls calls = new Calls(javac.taskFor(unit));
        calls.scan(calls.tree, null);
        StringBuilder finished = new StringBuilder(unit);
        calls.insertions.forEach(
            (at, text) -> finished.insert(at + finished.length() - unit.length(), text));
        return finished.toString();
    }

    private int startOf(Tree node) {
        return (int) trees.getSourcePositions().getStartPosition(tree, node);
    }

    private void insert(long at, String text) {
        insertions.merge((int) at, text, String::concat);
    }

    @Override
    public Void visitMethod(MethodTree method, Void unused) {
        if (!method.getName().contentEquals("callcost_call") || method.getBody() == null) {
            return super.visitMethod(method, unused);
        }
        List<? extends StatementTree> all = method.getBody().getStatements();
        // With a `before`, the call is the last statement, and its start the one before that.
        boolean hasBefore = all.size() > 1 && all.get(all.size() - 1) instanceof TryTree;
        isInCall = true;
        for (int i = 0; i < all.size(); i++) {
            boolean isInBefore = hasBefore && i < all.size() - 1;
            scan(all.get(i), null);
            if (isInBefore && all.get(i) instanceof ThrowTree) {
                insert(startOf(all.get(i)), "if (true) ");
            } else if (isInBefore && all.get(i) instanceof VariableTree variable
                && variable.getInitializer() != null) {
                // Or the JIT might put off making its value until the call uses it.
                insert(startOf(all.get(all.size() - 2)),
                    String.format("callcost.Worker.keep(%s); ", variable.getName()));
            }
        }
        isInCall = false;
        return null;
    }

    @Override
    public Void visitReturn(ReturnTree node, Void unused) {
        Tree value = node.getExpression();
        if (isInCall && value != null && value.getKind() != Tree.Kind.ERRONEOUS) {
            insert(startOf(value), " callcost.Worker.result(");
            insert(trees.getSourcePositions().getEndPosition(tree, value), ")");
        }
        return isInCall ? null : super.visitReturn(node, unused);
    }

    @Override
    public Void visitLambdaExpression(LambdaExpressionTree node, Void unused) {
        return null;
    }

    @Override
    public Void visitClass(ClassTree node, Void unused) {
        return isInCall ? null : super.visitClass(node, unused);
    }
}
