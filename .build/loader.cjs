// Loads core.js with V8's code cache, which the build made. Another version of Node ignores the cache, and is only slower.
// It is CommonJS because importing one of Node's modules also loads all that it otherwise loads on demand.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const SOURCE = join(__dirname, "core.js");
const CACHE = `${SOURCE}.cache`;

/** These take milliseconds to load, and a short run needs few of them. */
const ON_DEMAND =
  /^node:(child_process|crypto|https?|inspector|net|os|stream|tls|v8|worker_threads|zlib|\w+\/promises)$/;

const script = new Script(readFileSync(SOURCE, "latin1").slice("export default ".length), {
  filename: SOURCE,
  cachedData: existsSync(CACHE) ? readFileSync(CACHE) : undefined,
});

exports.core = script.runInThisContext()({
  url: pathToFileURL(SOURCE).href,
  import: (specifier) => import(specifier),
  require: (name) =>
    ON_DEMAND.test(name) ? Object.create(new Proxy({}, { get: (_, key) => require(name)[key] })) : require(name),
});

/** For the build: keeps the code that has been compiled so far. */
exports.saveCache = () => writeFileSync(CACHE, script.createCachedData());
