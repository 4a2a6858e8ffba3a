import { test } from "uvu";
import * as assert from "uvu/assert";
import { hideSecrets } from "../../../runtime/secrets.js";
import { env, range } from "../../../stdlib/index.js";
import { explainOf, failureOf, optionsOf, rowsOf } from "../../support/queries.js";

const VALUES = {
  TDQ_TEST_SHORT: "q7",
  TDQ_TEST_WORD: "hunter22",
  TDQ_TEST_QUOTED: `it's "a\\secret"`,
  TDQ_TEST_LONG: `postgres://ann:pw@hidden.example/${"z9".repeat(80)}`,
};

test.before(() => void Object.assign(process.env, VALUES));
test.after(() => {
  for (const name of Object.keys(VALUES)) delete process.env[name];
});

test("`env` is a constant, in the language and the builder", async () => {
  assert.equal(await rowsOf('from rows([{a: env("TDQ_TEST_WORD")}])'), [["hunter22"]]);
  const frame = range(1).select(() => ({ a: env("TDQ_TEST_SHORT") }));
  assert.equal((await frame.compute(optionsOf())).toRows(), [{ a: "q7" }]);
});

test("a variable that isn't set is an error", async () => {
  for (const name of ["TDQ_TEST_UNSET", "toString"])
    assert.is((await failureOf(`from range(1) | select(a = env("${name}"))`)).code, "unset-variable");
});

test("no plan or error shows a value", async () => {
  const pieces = /"q7|hunter22|secret\\|hidden\.example|z9z9/;
  for (const name of Object.keys(VALUES)) {
    const program = `from range(3) | filter(string(i) != env("${name}")) | select(a = int(if(i > 1, env("${name}"), "1")))`;
    for (const format of ["text", "json", "dot"] as const)
      assert.not.match(await explainOf(program, { format, code: true }), pieces, `${name} as ${format}`);
    for (const failing of [program, `from range(env("${name}"))`]) {
      const { message, stack, hint } = await failureOf(failing);
      assert.not.match(`${message} ${stack} ${hint}`, pieces, failing);
    }
  }
});

test("a password among `name=value` pairs is hidden, and a column of that name is not", () => {
  assert.is(hideSecrets(`f("host=h password=abc user=u")`), `f("host=h password=*** user=u")`);
  assert.is(hideSecrets(`f("password = 'a b' user=u")`), `f("password = ***** user=u")`);
  assert.is(hideSecrets("derive(a = 1, password = trim(b))"), "derive(a = 1, password = trim(b))");
});

test.run();
