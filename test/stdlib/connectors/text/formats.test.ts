import { test as csv } from "./csv-cases.js";
import { test as dialects } from "./dialect-cases.js";
import { test as json } from "./json-cases.js";
import { test as writing } from "./write-cases.js";

for (const test of [csv, dialects, json, writing]) test.run();
