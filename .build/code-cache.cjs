// Keeps the code that V8 compiled for a file's scripts, since a short run would spend most of its time compiling tdq.
// V8 trusts a cache blindly: one from another build of Node can crash the process, and it holds the script's path.
// So a cache is made where tdq runs, and serves one file under one binary, for one user.
const fs = require("node:fs");
const { isAbsolute, join } = require("node:path");
const { Script } = require("node:vm");
const { getEnvironmentData, isMainThread, setEnvironmentData } = require("node:worker_threads");

const UNUSED_AFTER_MS = 90 * 24 * 3600 * 1000;
const HEADER_BYTES = 8192;

function cacheFolder() {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env;
  const base = [XDG_CACHE_HOME, LOCALAPPDATA, HOME && join(HOME, ".cache")].find((path) => path && isAbsolute(path));
  return base && join(base, "tdq");
}

function identityOf({ size, ino, mtimeMs, ctimeMs }) {
  return [size, ino, mtimeMs, ctimeMs];
}

/** V8 refuses code that was compiled under other flags. Its caches have a hash of them here. */
const FLAGS_HASH = [12, 16];
const FIRST_FLAGS = "tdq: V8's flags";

function presentFlags() {
  return new Script("").createCachedData().toString("hex", ...FLAGS_HASH);
}

/** The flags under which tdq was first loaded. Threads inherit them. */
function firstFlags() {
  if (!getEnvironmentData(FIRST_FLAGS)) setEnvironmentData(FIRST_FLAGS, presentFlags());
  return getEnvironmentData(FIRST_FLAGS);
}

/** tdq changes a flag while it runs tasks. Code from before a change stays valid, so a cache of it is marked as current. */
function underPresentFlags(code) {
  code.write(presentFlags(), FLAGS_HASH[0], "hex");
  return code;
}

/** Loading `node:crypto` would cost more than the cache saves. The file's header has the whole key. */
function shortHash(text) {
  return (Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 0) >>> 0).toString(16);
}

let buffer = Buffer.alloc(0);

/**
 * The bytes are good until the next call. One buffer serves all, as fresh memory costs more than the reading does. It is no
 * larger than it must be, since a few megabytes of buffers are enough to make V8 collect a young thread's whole heap.
 */
function readAt(file, position, length) {
  if (buffer.length < length) buffer = Buffer.allocUnsafeSlow(length);
  const bytes = buffer.subarray(0, length);
  if (fs.readSync(file, bytes, 0, length, position) < length) throw new Error("a file of tdq's is cut short");
  return bytes;
}

/**
 * A cache is a header of JSON, then V8's bytes for each script. Gives a function that reads those of one.
 * The file stays open, so that it is still the one that was checked if another takes its place.
 */
function open(path, key) {
  const file = fs.openSync(path, "r");
  const { uid, mode, size } = fs.fstatSync(file);
  const isPrivate = !process.geteuid || (uid === process.geteuid() && !(mode & 0o022));
  const header = isPrivate ? attempt(() => JSON.parse(readAt(file, 0, HEADER_BYTES).toString())) : undefined;
  if (header?.key !== key || header.starts.at(-1) !== size) return void fs.closeSync(file);
  return (index) => readAt(file, header.starts[index], header.starts[index + 1] - header.starts[index]);
}

/** V8 would compile each function at its first call. A cache of all serves any job, on any thread. */
function compileWhole(compileAll) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  setFlagsFromString("--no-compilation-cache");
  try {
    return compileAll();
  } finally {
    setFlagsFromString("--lazy");
    setFlagsFromString("--compilation-cache");
  }
}

function write(path, key, scripts) {
  const codes = scripts.map((script) => script.createCachedData());
  const starts = [HEADER_BYTES];
  for (const code of codes) starts.push(starts.at(-1) + code.length);
  const header = Buffer.alloc(HEADER_BYTES, " ");
  header.write(JSON.stringify({ key, starts }));
  const draft = `${path}.${Math.random().toString(36).slice(2)}.v8`;
  try {
    fs.writeFileSync(draft, Buffer.concat([header, ...codes]), { mode: 0o600, flag: "wx", flush: true });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Flags can differ at every run, and making a cache takes a while. So a run with flags first leaves an empty one. */
function isWorthMaking(path) {
  if (fs.existsSync(path) || !process.execArgv.some((arg) => arg.startsWith("--"))) return true;
  fs.writeFileSync(path, "", { mode: 0o600, flag: "wx" });
  return false;
}

function removeOld(folder) {
  for (const name of fs.readdirSync(folder).filter((other) => other.endsWith(".v8"))) {
    if (Date.now() - fs.statSync(join(folder, name)).mtimeMs > UNUSED_AFTER_MS) fs.rmSync(join(folder, name));
  }
}

/** Without a cache, tdq only starts more slowly. */
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Gives a function for the script of each number. `places` has the offset, length and line of each in an ASCII file. */
exports.cachedScripts = (filename, places) => {
  const file = fs.openSync(filename, "r");
  function compile(index, codeOf) {
    const [offset, length, lineOffset] = places[index];
    const source = readAt(file, offset, length).toString("latin1");
    return new Script(source, {
      filename,
      lineOffset,
      cachedData: codeOf && attempt(() => underPresentFlags(codeOf(index))),
    });
  }
  const folder = cacheFolder();
  const binary = attempt(() => [process.execPath, process.versions, identityOf(fs.statSync(process.execPath))]);
  if (!folder || !binary) return (index) => compile(index);
  const flags = firstFlags();
  const key = JSON.stringify([binary, flags, filename, identityOf(fs.fstatSync(file))]);
  const path = join(folder, `${shortHash([process.execPath, flags, filename].join())}.v8`);
  const codeOf = attempt(() => open(path, key));
  function save() {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
    if (presentFlags() !== flags || !isWorthMaking(path)) return;
    const scripts = compileWhole(() => places.map((_, index) => compile(index)));
    write(path, key, scripts);
    removeOld(folder);
  }
  // These flags change how the whole process is compiled, so they are touched only as it ends.
  if (!codeOf && isMainThread) process.once("exit", () => attempt(save));
  return (index) => compile(index, codeOf);
};
