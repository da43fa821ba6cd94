import type { Checkout, CheckoutWorld } from "@abreast/checkout";
import { askGit, fileAt, statOf, writeTarget } from "@abreast/checkout";
import { type FileRef, fileKey, holdings, type Plan, type ReportedCall, type Touch, type View } from "@abreast/coord";
import type { Analysis, Effect } from "@abreast/guard";
import { guard } from "../lazy.ts";

/** A command that reaches more files than this is not worth a claim on each beforehand. */
const MOST_FORESEEN = 100;

/** What a requested call would do. */
export interface Foresight {
  call: ReportedCall;
  /** Whole directories are resolved against the claims, which can change between one decision and the next. */
  plan(view: View): Plan;
  analysis?: Analysis;
}

export function foreseeNothing(checkout: Checkout): Plan {
  return { worktree: checkout.worktree.name, touches: [], stashes: [] };
}

export function foreseeEdit(checkout: Checkout, cwd: string, call: ReportedCall): Foresight {
  const touches = call.paths.flatMap((path): Touch[] => {
    const target = writeTarget(cwd, path);
    const file = statOf(target)?.isDirectory() ? undefined : fileAt(checkout, target);
    return file ? [{ file, kind: call.deletes?.includes(path) ? "delete" : "write", sweep: false }] : [];
  });
  return { call, plan: () => planOf(checkout, touches, []) };
}

export function foreseeCommand(
  checkout: Checkout,
  world: CheckoutWorld,
  cwd: string,
  call: ReportedCall,
  command: string,
): Foresight {
  const answers = new Map<string, string | undefined>();
  const git = (dir: string, args: readonly string[]): string | undefined => {
    const key = JSON.stringify([dir, args]);
    if (!answers.has(key)) answers.set(key, askGit(dir, args));
    return answers.get(key);
  };
  const analysis = guard().analyse(command, { cwd, env: process.env, git });
  const stashes = analysis.stashUses.map(({ commit }) => commit);
  const action = actionOf(analysis);
  // What a script's sweep merely may write, as a formatter's does, is claimed afterwards if it really changed.
  const matters = (view: View, { file, kind, sweep }: Touch): boolean =>
    action !== "script" || kind !== "write" || !sweep || fileKey(file) in view.claims;
  const touches = (view: View): Touch[] =>
    analysis.effects
      .flatMap((effect) => touchesOf(checkout, world, view, effect))
      .filter((touch) => matters(view, touch));
  return {
    call: { ...call, action, invokesCli: analysis.invokesCli, movesHead: analysis.movesHead },
    plan: (view) => planOf(checkout, touches(view), stashes),
    analysis,
  };
}

/** Only a script has the tree compared afterwards, which is also how moved files and new stashes are found. */
function actionOf({ writes, effects }: Analysis): ReportedCall["action"] {
  if (writes === "none") return "read";
  const isBroad = effects.length > MOST_FORESEEN || effects.some(({ tree, kind }) => tree || kind === "discard");
  return writes === "unknown" || isBroad ? "script" : "shell";
}

function touchesOf(checkout: Checkout, world: CheckoutWorld, view: View, { kind, path, tree, sweep }: Effect): Touch[] {
  const target = fileAt(checkout, path);
  if (!tree) return target?.path ? [{ file: target, kind, sweep }] : [];

  const isInside = (file: FileRef): boolean => world.tree.pathOf(file)?.startsWith(path.replace(/\/?$/, "/")) ?? false;
  const held = holdings(view).map(({ file }) => file);
  // Free files matter only for their rescue copies.
  const atRisk = target && kind === "delete" ? world.tree.uncommitted(target.worktree) : [];
  const free = atRisk.filter((file) => !view.claims[fileKey(file)]);
  return [
    ...held.filter(isInside).map((file): Touch => ({ file, kind, sweep: true })),
    ...free.filter(isInside).map((file): Touch => ({ file, kind: "discard", sweep: true })),
  ];
}

function planOf(checkout: Checkout, touches: Touch[], stashes: string[]): Plan {
  return { worktree: touches[0]?.file.worktree ?? checkout.worktree.name, touches, stashes };
}
