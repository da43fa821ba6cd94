import { userInfo } from "node:os";

/** The port is in a network namespace of the client's own, so it cannot be taken. */
const MODEL_PORT = 8080;
export const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}`;

const { uid, gid } = userInfo();

/** The pid namespace ends whatever a client leaves running. Without root, both need a user namespace around them. */
const UNSHARE = [
  "unshare",
  ...(uid === 0 ? [] : ["--map-root-user"]),
  ...["--net", "--pid", "--mount-proc", "--kill-child"],
];

/** The client gets the user's own id back. As a make-believe root it would meet the real root's folders in /tmp. */
const AS_USER = uid === 0 ? [] : ["unshare", `--map-user=${uid}`, `--map-group=${gid}`];

const RELAY = Bun.fileURLToPath(import.meta.resolve("./relay.ts"));

/** Why this machine cannot cut a client off from the network, if it cannot. */
export function isolationObstacle(): string | undefined {
  if (process.platform !== "linux") return "only Linux has network namespaces";
  if (!Bun.which("unshare")) return "unshare, from util-linux, is not installed";
  const trial = Bun.spawnSync([...UNSHARE, ...AS_USER, "true"]);
  return trial.success ? undefined : trial.stderr.toString().trim();
}

/** Where a client works. `env` is all that it inherits, and names a scratch HOME. */
export interface Workplace {
  cwd: string;
  env: Record<string, string>;
}

/** Starts a client that can reach nothing but `MODEL_URL`, which leads to the Unix socket `modelSocket`. */
export function spawnOffline(command: string[], { cwd, env }: Workplace, modelSocket: string) {
  const relay = [process.execPath, RELAY, String(MODEL_PORT), modelSocket];
  return Bun.spawn([...UNSHARE, ...relay, ...AS_USER, ...command], { cwd, env, stdio: ["pipe", "pipe", "pipe"] });
}

/** Runs a client that takes its prompt as an argument, to its end. Gives all that it printed. */
export async function runOffline(command: string[], place: Workplace, modelSocket: string): Promise<string> {
  const client = spawnOffline(command, place, modelSocket);
  await client.stdin.end();
  const [stdout, stderr, exitCode] = await Promise.all([client.stdout.text(), client.stderr.text(), client.exited]);
  if (exitCode !== 0) throw new Error(`${command[0]} exited with ${exitCode}:\n${stdout}${stderr}`);
  return stdout + stderr;
}
