/** Writes the TypeScript module that stands for a program: its params, its rows, and a function that gives its frame. */
import type { DataType, Field, Schema } from "../../runtime/vector/types.js";
import { tsMorph } from "./ts-morph.js";

export interface ProgramTypes {
  /** The program's file name. The module lies beside it. */
  readonly file: string;
  readonly params: readonly (Field & { readonly required: boolean })[];
  readonly schema: Schema;
}

const SIMPLE_TYPES = {
  bool: "boolean",
  int: "number",
  float: "number",
  int64: "bigint",
  string: "string",
  bytes: "Uint8Array",
  date: "DateOnly",
  timestamp: "Date",
  "timestamp(9)": "Date",
  time: "string",
  decimal: "Decimal",
  duration: "Duration",
} as const;
const FROM_TDQ: readonly string[] = ["DateOnly", "Decimal", "Duration"];

function propertyName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}

export function typedModule({ file, params, schema }: ProgramTypes): string {
  const imported = new Set(["Frame"]);

  function typeText(type: DataType, orNull: string): string {
    if (type.kind === "null") return "null";
    if (type.kind === "list") return `(${typeText(type.item, " | null")})[]${orNull}`;
    if (type.kind === "record") {
      const members = type.fields.map((field) => `${propertyName(field.name)}: ${typeText(field.type, " | null")}`);
      return `{ ${members.join("; ")} }${orNull}`;
    }
    const name = SIMPLE_TYPES[type.kind];
    if (FROM_TDQ.includes(name)) imported.add(name);
    return name + orNull;
  }

  const { Project, IndentationText } = tsMorph();
  const project = new Project({
    useInMemoryFileSystem: true,
    skipLoadingLibFiles: true,
    manipulationSettings: { indentationText: IndentationText.TwoSpaces },
  });
  const module = project.createSourceFile("module.ts");
  if (params.length === 0) module.addTypeAlias({ name: "Params", isExported: true, type: "Record<string, never>" });
  else {
    const properties = params.map(({ name, type, required }) => ({
      name: propertyName(name),
      type: typeText(type, ""),
      isReadonly: true,
      hasQuestionToken: !required,
    }));
    module.addInterface({ name: "Params", isExported: true, properties });
  }
  module.addInterface({
    name: "Row",
    isExported: true,
    properties: schema.map(({ name, type }) => ({ name: propertyName(name), type: typeText(type, " | null") })),
  });
  const location = JSON.stringify(`./${encodeURIComponent(file)}`);
  module.addFunction({
    name: "frame",
    isDefaultExport: true,
    parameters: [
      { name: "params", type: "Params", initializer: params.some((param) => param.required) ? undefined : "{}" },
    ],
    returnType: "Frame<Row>",
    statements: `return load<Row>(new URL(${location}, import.meta.url), { params: { ...params } });`,
  });
  const types = [...imported].sort().map((name) => ({ name, isTypeOnly: true }));
  module.insertImportDeclaration(0, { moduleSpecifier: "tdq", namedImports: [...types, "load"] });
  return `// Written by \`tdq types\`. Run it again when the program changes.\n${module.getFullText()}`;
}
