import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.List;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticListener;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Statements that javac's parser is asked about, in a block of a class of their own. */
final class Draft {
    private static final String HEAD = "class Draft {{";

    private final JavaFileObject file;
    private CompilationUnitTree tree;
    private Trees trees;
    private boolean isSound = true;

    Draft(String statements) {
        file = Javac.fileOf(HEAD + statements + "\n;}}");
    }

    /** All in one task, since to start one takes longer than to parse them. */
    static void parse(List<Draft> drafts) throws IOException {
        DiagnosticListener<JavaFileObject> listener = said -> {
            for (Draft draft : drafts) {
                draft.isSound &=
                    said.getKind() != Diagnostic.Kind.ERROR || said.getSource() != draft.file;
            }
        };
        List<String> options =
            List.of("-proc:none", "-Xmaxerrs", String.valueOf(Integer.MAX_VALUE));
        JavacTask task = (JavacTask) ToolProvider.getSystemJavaCompiler().getTask(
            null, null, listener, options, null, drafts.stream().map(each -> each.file).toList());
        int next = 0;
        for (CompilationUnitTree parsed : task.parse()) {
            drafts.get(next).tree = parsed;
            drafts.get(next++).trees = Trees.instance(task);
        }
    }

    boolean isSound() {
        return isSound;
    }

    List<? extends StatementTree> statements() {
        Tree block = ((ClassTree) tree.getTypeDecls().get(0)).getMembers().get(0);
        return ((BlockTree) block).getStatements();
    }

    int offsetOf(Tree node) {
        return (int) trees.getSourcePositions().getStartPosition(tree, node) - HEAD.length();
    }
}
