import { test } from "uvu";
import * as assert from "uvu/assert";
import { serverAt } from "../../../../runtime/io/postgres/address.js";
import { lowerCase, parseTableName, quoteTable } from "../../../../stdlib/connectors/sql/names.js";

test("an address is a URL or pairs, and the variables fill it in", () => {
  const env = { PGHOST: "fallback", PGUSER: "eve", PGPORT: "" };
  const addresses = {
    "": { host: "fallback", user: "eve" },
    "postgresql://": { host: "fallback", user: "eve" },
    "postgres://a%40b:p@s:s#?@h:1/d%20b": { host: "h", port: "1", dbname: "d b", user: "a@b", password: "p@s:s#?" },
    "postgres://[::1]/d?user=a@b&sslmode=require": { host: "::1", dbname: "d", user: "a@b", sslmode: "require" },
    "postgres:///d?host=/run/pg&options=-c%20a=b": { host: "/run/pg", dbname: "d", user: "eve", options: "-c a=b" },
    " host = h password='a \\' b://' user=c\\ d ": { host: "h", user: "c d", password: "a ' b://" },
  };
  for (const [address, server] of Object.entries(addresses)) assert.equal(serverAt(address, env), server, address);
});

test("a wrong address is refused without being quoted", () => {
  const wrong = [
    "mysql://u:secret@h/d",
    "postgres://u:secret/x@h",
    "postgres://u:1/d?secret=@h",
    "postgres://u:secret%@h",
  ].concat(
    "postgres://h:99999",
    "postgres://a,b/d",
    "host=h secret",
    "password='secret",
    "postgres://h?sslmod=require",
  );
  const isDiscreet = ({ code, message }: { code: string; message: string }): boolean =>
    code === "bad-address" && !message.includes("secret");
  for (const address of wrong) assert.throws(() => serverAt(address, {}), isDiscreet, address);
  assert.throws(() => serverAt("", { PGSERVICE: "shop" }), /PGSERVICE/);
});

test("a table is named as in SQL", () => {
  const names = { Orders: '"orders"', " Shop . Été$1": '"shop"."Été$1"', '"a.b"."""C"" d"': '"a.b"."""C"" d"' };
  for (const [text, quoted] of Object.entries(names)) assert.is(quoteTable(parseTableName(text, lowerCase)), quoted);
  for (const text of ["", "a b", "1a", "a.b.c", '"a', '""', "a;", '"a"b"'])
    assert.throws(() => parseTableName(text, lowerCase), /no name/, text);
});

test.run();
