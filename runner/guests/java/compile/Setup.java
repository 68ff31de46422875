import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.lang.model.element.Element;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.PackageElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.WildcardType;

/**
 * A setup stands twice in its unit: among the class's members, and in the method that makes
 * the loops. Each of its items is left in one place. Variables become fields, and statements
 * the blocks between them, which run in that order. From a variable on whose type has no name,
 * they stay in the method.
 */
final class Setup {
    static final String MEMBERS = "//callcost:members\n";
    static final String LOCALS = "//callcost:locals\n";
    static final String END = "\n//callcost:end";

    // These are for the outline.
    private static final Pattern ITEM =
        Pattern.compile("(?=\\S)(?:[^;={]*+\\{\\s*+}|[^;]*+;|[^;]*\\S)");
    private static final Pattern DECLARATION = Pattern.compile("""
        (?x) (?: @(?!interface\\b) [\\w.]++ \\s*+ (?: \\(\\s*+\\) \\s*+ )?
               | (?: final | abstract | strictfp | synchronized ) \\s++
               | (?<member> public | protected | private | static | native | volatile | transient
                          | (?:non-)?sealed ) \\b \\s*+ )*+
        (?: (?: class | @?interface | enum ) \\b | record \\s+ \\w+ \\s* [<(] | \\{
          | (?: < [\\w\\s.,?&@$<>\\[\\]]* > \\s* )?
            (?! (?: else | do | new | throw | return | assert | break | continue ) \\b )
            (?: (?<var> var ) \\b | [\\w.$]++ (?: \\s* < [\\w\\s.,?&@$<>\\[\\]]* > )?
              (?: \\s*\\[\\s*] )*+ )
            \\s*+ (?<name> [\\w$]++ ) \\s*+ (?: (?<method> \\( ) | [=;,\\[] | $ ) )""",
        Pattern.UNICODE_CHARACTER_CLASS);
    // What such a test binds is a local variable of the statements after it.
    private static final Pattern BINDS = Pattern.compile("if\\s*\\(\\s*!\\s*\\(.*instanceof");

    /** EITHER is a variable or a type that may be a member or local. */
    private enum Kind { STATEMENT, VAR, EITHER, MEMBER }

    /** `type` is where its `var` stands. */
    private record Item(Kind kind, int start, int end, int type, String name, boolean isInner) { }

    private final String unit;
    private final int start;
    private final String text;
    private final List<Item> items = new ArrayList<>();

    Setup(String unit) throws Refusal {
        this.unit = unit;
        start = unit.indexOf(MEMBERS) + MEMBERS.length();
        text = unit.substring(start, unit.indexOf(END, start));
        String outline = Outline.of(new Text("setup", text, 0, -1));
        for (Matcher item = ITEM.matcher(outline); item.find();) {
            Matcher head = DECLARATION.matcher(outline).region(item.start(), item.end());
            boolean declares = head.lookingAt()
                && (!head.group().endsWith("{") || head.group("member") != null);
            Kind kind = !declares ? Kind.STATEMENT
                : head.group("var") != null ? Kind.VAR
                : head.group("member") != null || head.group("method") != null ? Kind.MEMBER
                : Kind.EITHER;
            // An `else` or a `catch` is found by itself.
            int last = items.size() - 1;
            boolean goesOn = !declares && last >= 0 && items.get(last).kind == kind;
            items.add(new Item(kind, goesOn ? items.remove(last).start : item.start(),
                item.end(), declares ? head.start("var") : -1,
                declares ? head.group("name") : null,
                declares && head.group().matches("(?s)(?!.*\\bstatic\\b).*\\bclass")));
        }
    }

    static String blank(String text) {
        return text.replaceAll("[\\x{10000}-\\x{10ffff}]", "  ").replaceAll("[^\n]", " ");
    }

    private String textOf(Item item) {
        String code = text.substring(item.start, item.end);
        return code.endsWith(";") ? code : code.concat(";");
    }

    private static boolean canName(TypeMirror type) {
        if (type instanceof WildcardType wildcard) {
            return canName(wildcard.getExtendsBound()) && canName(wildcard.getSuperBound());
        } else if (type instanceof ArrayType array) {
            return canName(array.getComponentType());
        } else if (type == null || type.getKind() != TypeKind.DECLARED) {
            return type == null || type.getKind().isPrimitive();
        }
        boolean isPublic = true;
        Element at = ((DeclaredType) type).asElement();
        for (; !(at instanceof PackageElement); at = at.getEnclosingElement()) {
            if (at.getSimpleName().isEmpty() || at.asType().getKind() != TypeKind.DECLARED) {
                return false;
            }
            isPublic &= at.getModifiers().contains(Modifier.PUBLIC);
        }
        return (isPublic || ((PackageElement) at).isUnnamed())
            && ((DeclaredType) type).getTypeArguments().stream().allMatch(Setup::canName);
    }

    /** A field can't be `var`, so javac is asked what each would be in a method. */
    private Map<String, String> typesOfVars(Javac javac) throws IOException {
        StringBuilder draft = new StringBuilder(unit.substring(0, start));
        StringBuilder vars = new StringBuilder();
        for (Item item : items) {
            (item.kind == Kind.VAR ? vars : draft)
                .append(item.kind == Kind.STATEMENT ? "" : textOf(item));
        }
        Map<String, String> types = new HashMap<>();
        if (vars.isEmpty()) {
            return types;
        }
        JavacTask task = javac.taskFor(draft.append("{").append(vars).append("}}").toString());
        CompilationUnitTree tree = task.parse().iterator().next();
        task.analyze();
        Trees trees = Trees.instance(task);
        Tree last = tree.getTypeDecls().get(tree.getTypeDecls().size() - 1);
        List<? extends Tree> all = last instanceof ClassTree c ? c.getMembers() : List.of(last);
        if (all.get(all.size() - 1) instanceof BlockTree block) {
            for (StatementTree statement : block.getStatements()) {
                Element variable = trees.getElement(trees.getPath(tree, statement));
                if (variable != null && canName(variable.asType())) {
                    types.put(
                        variable.getSimpleName().toString(), variable.asType().toString());
                }
            }
        }
        return types;
    }

    /** A class of the setup can use its variables, or else be made by a static method. */
    String arrange(Javac javac, boolean classesAreStatic) throws IOException {
        Map<String, String> types = typesOfVars(javac);
        StringBuilder members = new StringBuilder();
        StringBuilder locals = new StringBuilder();
        boolean areLocal = false;
        int done = 0;
        for (Item item : items) {
            String code = textOf(item);
            areLocal |= item.kind == Kind.VAR && !types.containsKey(item.name)
                || item.kind == Kind.STATEMENT && BINDS.matcher(code).find();
            boolean isLocal = areLocal && item.kind != Kind.MEMBER;
            if (!isLocal && item.kind == Kind.STATEMENT) {
                code = "{" + code + "}";
            } else if (!isLocal && item.isInner && classesAreStatic) {
                code = "static " + code;
            } else if (!isLocal && item.kind == Kind.VAR) {
                int at = item.type - item.start;
                code = new StringBuilder(code)
                           .replace(at, at + "var".length(), types.get(item.name))
                           .toString();
            }
            (isLocal ? locals : members).append(blank(text.substring(done, item.start)));
            (isLocal ? locals : members).append(code);
            (isLocal ? members : locals).append(blank(text.substring(done, item.end)));
            done = item.end;
        }
        String rest = blank(text.substring(done));
        int second = unit.indexOf(LOCALS, start + text.length()) + LOCALS.length();
        return new StringBuilder(unit)
            .replace(second, second + text.length(), locals.append(rest).toString())
            .replace(start, start + text.length(), members.append(rest).toString())
            .toString();
    }
}
