// Cuts the declarations down to what the public entry points refer to. tdq's inner types would otherwise ship too, and
// make each consumer need Node's types and those of the optional peers.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ts } from "ts-morph";

function namesOf(statement) {
  const declarations = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [statement];
  return declarations.flatMap((declaration) => declaration.name?.text ?? []);
}

/** The `{ a, b as c }` of an import or export. */
function specifiersOf(statement) {
  return (statement.importClause?.namedBindings ?? statement.exportClause)?.elements;
}

class DeclarationFile {
  /** Statements and specifiers. */
  kept = new Set();
  asked = new Set();

  constructor(path, open) {
    this.source = ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
    this.resolve = ({ text }) =>
      text.startsWith(".") ? open(join(dirname(path), text.replace(/\.js$/, ".d.ts"))) : undefined;
  }

  /** Keeps what has this name, or without one, everything. */
  keep(name) {
    if (this.asked.has(name)) return;
    this.asked.add(name);
    const isWanted = (candidate) => name === undefined || candidate === name;
    for (const statement of this.source.statements) {
      const specifiers = specifiersOf(statement);
      const target = () => statement.moduleSpecifier && this.resolve(statement.moduleSpecifier);
      if (specifiers) {
        for (const specifier of specifiers.filter((element) => isWanted(element.name.text))) {
          this.kept.add(statement).add(specifier);
          (statement.moduleSpecifier ? target() : this)?.keep((specifier.propertyName ?? specifier.name).text);
        }
      } else if (ts.isExportDeclaration(statement) && !statement.exportClause) {
        this.kept.add(statement);
        target()?.keep(name);
      } else if (statement.moduleSpecifier) {
        const whole = statement.importClause?.namedBindings ?? statement.importClause ?? statement.exportClause;
        if (!whole || !isWanted(whole.name.text)) continue;
        this.kept.add(statement);
        target()?.keep();
      } else if (namesOf(statement).some(isWanted)) {
        this.kept.add(statement);
        this.keepReferences(statement);
      }
    }
  }

  keepReferences(node) {
    if (ts.isImportTypeNode(node)) this.resolve(node.argument.literal)?.keep(node.qualifier?.getText().split(".")[0]);
    if (ts.isIdentifier(node) && node.parent.name !== node) this.keep(node.text);
    node.forEachChild((child) => void this.keepReferences(child));
  }

  print() {
    const statements = this.source.statements.filter((statement) => this.kept.has(statement));
    const texts = statements.map((statement) => {
      const specifiers = specifiersOf(statement)?.filter((specifier) => this.kept.has(specifier));
      if (!specifiers) return statement.getFullText().trim();
      return statement
        .getText()
        .replace(/\{[^}]*\}/, () => `{ ${specifiers.map((kept) => kept.getText()).join(", ")} }`);
    });
    return `${texts.join("\n")}\nexport {};\n`;
  }
}

export function pruneDeclarations(folder, entryPoints) {
  const files = new Map();
  function open(path) {
    if (!files.has(path)) files.set(path, new DeclarationFile(path, open));
    return files.get(path);
  }
  for (const entry of entryPoints) open(join(folder, entry.replace(/\.ts$/, ".d.ts"))).keep();
  rmSync(folder, { recursive: true });
  for (const [path, file] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, file.print());
  }
}
