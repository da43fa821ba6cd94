import type { Session } from "./checkout.ts";
import { changedLines, twoSessions } from "./commits.ts";
import type { Machine } from "./machine.ts";

/** As `twoSessions`, with `upstream`, the repository that the checkout pulls from. `push` commits files there. */
export async function withUpstream(machine: Machine, options: Parameters<typeof twoSessions>[1] = {}) {
  const scene = await twoSessions(machine, options);
  const upstream = machine.folder();
  await upstream.git("clone", "--quiet", scene.checkout.path, ".");
  await scene.checkout.git("remote", "add", "origin", upstream.path);
  await scene.checkout.git("config", "branch.main.remote", "origin");
  await scene.checkout.git("config", "branch.main.merge", "refs/heads/main");
  const push = async (files: Record<string, string | Uint8Array>) => {
    upstream.write(files);
    await upstream.commitAll();
  };
  return { ...scene, upstream, push };
}

/** The lines that a session has added and removed, and not committed. */
export async function linesOf(session: Session): Promise<string[]> {
  return changedLines((await session.agents("diff")).stdout);
}
