// Runs a command in srt's sandbox: node launcher.mjs POLICY COMMAND...
//
// srt's own command is not used, because it does not say what it blocked, goes on where it cannot
// block Unix sockets, and exits with 0 when its command is ended by a signal.
// POLICY is the JSON of `Policy` in policy.py. Reports go to stderr, for reports.py.

import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const CANNOT_START = 125;
const LOOPBACK = /^(127\.0\.0\.1|localhost):(\d+)$/;
const SECRET = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|_AUTH|_PAT$/i;
const NOT_SECRET = /^GIT_(AUTHOR|CONFIG_KEY)_/;

const policy = JSON.parse(process.argv[2]);
const command = process.argv.slice(3);
const folder = process.cwd();
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const exists = (file) => fs.existsSync(file);

function report(kind, text) {
  fs.writeSync(2, `peon-sandbox: ${kind} ${text.replace(/\s+/g, " ").slice(0, 500)}\n`);
}

function attempt(work) {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

// Only what exists can be mounted read-only, so a missing path gets a placeholder. Removing that
// would lift the mount in every sandbox, so each signs its name, and the last to leave removes it.
function signatures(file) {
  return path.join(policy.records, createHash("sha256").update(file).digest("hex").slice(0, 32));
}

function holdPlaceholder(file, content) {
  const record = signatures(file);
  if (exists(file) && !exists(record)) return;
  fs.mkdirSync(record, { recursive: true, mode: 0o700 });
  fs.writeFileSync(path.join(record, String(process.pid)), "");
  if (exists(file)) return;
  if (content === null) fs.mkdirSync(file, { recursive: true });
  else attempt(() => fs.writeFileSync(file, content, { flag: "wx" }));
}

function releasePlaceholder(file, content) {
  const record = signatures(file);
  const others = fs.readdirSync(record).map(Number).filter((pid) => pid !== process.pid);
  fs.rmSync(path.join(record, String(process.pid)), { force: true });
  if (others.some((pid) => attempt(() => process.kill(pid, 0)))) return;
  fs.rmSync(record, { recursive: true });
  if (content === null) fs.rmdirSync(file);
  else if (fs.readFileSync(file, "utf8") === content) fs.unlinkSync(file);
}

// Settings that can have no placeholder are renamed if they appear. With this record,
// new_settings.py does that meanwhile, or if this process is killed, and tells the thread.
const missingRecord = path.join(policy.records, `missing-${process.pid}-${Date.now()}.json`);
const entry = (file) => attempt(() => fs.lstatSync(file));

function recordMissing(missing, renamed) {
  if (!missing.length && !renamed.length) return fs.rmSync(missingRecord, { force: true });
  fs.mkdirSync(policy.records, { recursive: true, mode: 0o700 });
  const { thread, root } = policy;
  fs.writeFileSync(`${missingRecord}.new`, JSON.stringify({ thread, root, missing, renamed }));
  fs.renameSync(`${missingRecord}.new`, missingRecord);
}

function isFromGit(file) {
  const git = (...words) =>
    spawnSync("git", ["--no-optional-locks", ...words, "--", file], { cwd: policy.root });
  if (git("ls-files", "--error-unmatch").status !== 0) return false;
  const changes = git("status", "--porcelain", "--ignored", "--untracked-files=all");
  return changes.status === 0 && !/^.[^ ]/m.test(changes.stdout);
}

function renameNewSettings() {
  const [left, renamed] = [[], []];
  for (const file of policy.missing) {
    if (!entry(file) || isFromGit(file)) continue;
    const from = fs.lstatSync(path.dirname(file)).isSymbolicLink() ? path.dirname(file) : file;
    let to = `${from}.from-sandbox`;
    for (let n = 2; entry(to); n++) to = `${from}.from-sandbox-${n}`;
    if (attempt(() => fs.renameSync(from, to))) renamed.push([file, to]);
    else left.push(file);
  }
  recordMissing(left, renamed);
}

function environment(temporary) {
  const kept = new RegExp(`^(${policy.variables.join("|")})$`);
  const isWithheld = (name) => SECRET.test(name) && !NOT_SECRET.test(name) && !kept.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([n]) => !isWithheld(n)));
  // Programs outside run what is in the user's caches, so only those that the user names are shared.
  const cache = path.join(temporary, "cache");
  const usual = env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  fs.mkdirSync(cache);
  for (const shared of policy.write.filter((each) => path.dirname(each) === usual)) {
    fs.symlinkSync(shared, path.join(cache, path.basename(shared)));
  }
  if (!policy.write.includes(usual)) env.XDG_CACHE_HOME = cache;
  if (!policy.write.includes(path.join(os.homedir(), ".npm"))) {
    env.npm_config_cache = path.join(cache, "npm");
  }
  return env;
}

// Linux gives the sandbox a loopback of its own. An allowed port is relayed there from the proxy.
function loopbackRelays() {
  const ports = new Set(policy.domains.flatMap((each) => LOOPBACK.exec(each)?.[2] ?? []));
  if (process.platform !== "linux") return ports.size ? ["unset NO_PROXY no_proxy"] : [];
  return [...ports].flatMap((port) => [
    'login=${HTTP_PROXY#*//}; login=${login%@*}; login=$(printf %b "${login//%/\\\\x}")',
    `(socat TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr "PROXY:127.0.0.1:127.0.0.1:${port},` +
      `proxyport=\${HTTP_PROXY##*:},proxyauth='$login'" </dev/null >/dev/null 2>&1 &)`,
    `for _ in {1..200}; do [[ $(</proc/net/tcp) = *:$(printf %04X ${port})\\ * ]] && break; ` +
      "sleep 0.01; done",
  ]);
}

function settings(temporary, srt) {
  const relayed = policy.domains.flatMap((each) => LOOPBACK.exec(each)?.[2] ?? []);
  const covered = (file) => policy.write.some((each) => `${file}/`.startsWith(`${each}/`));
  const srtsOwn = srt.getDefaultWritePaths().filter((each) => !each.startsWith("/dev/"));
  return {
    network: {
      allowedDomains: [...policy.domains, ...relayed.map((port) => `127.0.0.1:${port}`)],
      deniedDomains: [],
    },
    filesystem: {
      denyRead: policy.hidden.filter(exists),
      allowRead: policy.read.filter(exists),
      allowWrite: [...policy.write, temporary],
      denyWrite: [...policy.protected, ...srtsOwn.filter((each) => exists(each) && !covered(each))],
    },
  };
}

async function run(scratch) {
  const srt = await import(pathToFileURL(policy.library));
  const manager = srt.SandboxManager;
  const [temporary, empty] = ["tmp", "empty"].map((name) => path.join(scratch, name));
  [temporary, empty].forEach((each) => fs.mkdirSync(each));
  const env = { ...environment(temporary), TMPDIR: temporary, CLAUDE_CODE_TMPDIR: temporary };
  Object.assign(process.env, { TMPDIR: scratch, CLAUDE_CODE_TMPDIR: temporary });
  // srt puts empty files in its working folder, which would count as the thread's changes.
  process.chdir(empty);

  const { errors, warnings } = manager.checkDependencies();
  if (errors.length + warnings.length) throw new Error([...errors, ...warnings].join("; "));
  for (const each of policy.state) fs.mkdirSync(each, { recursive: true, mode: 0o700 });
  // srt drops the rule for a folder that does not exist.
  for (const each of policy.write) attempt(() => fs.mkdirSync(each, { recursive: true }));
  for (const [file, content] of policy.placeholders) holdPlaceholder(file, content);
  recordMissing(policy.missing, []);

  const refuse = async ({ host, port }) => (report("host", `${host}:${port}`), false);
  await manager.initialize(settings(temporary, srt), refuse, true);
  const seen = new Set();
  manager.getSandboxViolationStore().subscribe((violations) => {
    for (const { line } of violations) {
      // srt refuses an allowed name without asking, if it leads to this machine or the like.
      const local = /^deny network-outbound (\S+) \((resolved to .*)\)$/.exec(line);
      if (local && !seen.has(line)) {
        seen.add(line);
        report("host", `${local[1]} ${local[2]}`);
      }
      const file = /deny(?:\(\d+\))? (?!network|file-read)\S+ (\/.*)/.exec(line)?.[1];
      if (!file || seen.has(file) || seen.size >= 1000) continue;
      seen.add(file);
      // Attempts are seen, not refusals, and making a folder that exists is no attempt to write.
      if (!exists(`${file}/.`)) report("write", file);
    }
  });

  const started = path.join(temporary, ".started");
  const script = [
    // srt exempts private networks from its proxy, which is the only way to an allowed address.
    "export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1",
    ...loopbackRelays(),
    `cd ${quote(folder)} && : >${quote(started)} && exec ${command.map(quote).join(" ")}`,
  ];
  const wrapped = await manager.wrapWithSandbox(script.join("\n"));
  const child = spawn("/bin/sh", ["-c", `exec ${wrapped}`], { stdio: "inherit", env });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.removeAllListeners(signal).on(signal, () => child.kill("SIGTERM"));
  }
  const [status, signal] = await new Promise((resolve, reject) => {
    child.on("exit", (...ending) => resolve(ending)).on("error", reject);
  });
  // What ran inside dies a moment later, and the last reports are still on their way.
  await sleep(50);
  manager.cleanupAfterCommand();
  if (signal) return 128 + os.constants.signals[signal];
  if (status && !exists(started)) throw new Error("The system refused to confine the command.");
  return status;
}

// The path of a socket in there must be short, which one under $TMPDIR may not be.
const scratch = fs.realpathSync(fs.mkdtempSync("/tmp/peon-sandbox-"));
process.on("exit", () => {
  attempt(renameNewSettings);
  for (const each of policy.placeholders.toReversed()) attempt(() => releasePlaceholder(...each));
  attempt(() => fs.rmSync(scratch, { recursive: true, force: true }));
});
process.on("SIGTERM", () => process.exit(128 + os.constants.signals.SIGTERM));
try {
  process.exit(await run(scratch));
} catch (error) {
  report("failed", error.message);
  process.exit(CANNOT_START);
}
