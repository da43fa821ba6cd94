/** Why a lockfile could not be made anew. `output` is the end of what its package manager printed. */
export type LockfileFailure =
  | { cause: "unknown_manager" }
  | { cause: "no_manifest"; manifest: string }
  | { cause: "not_installed"; program: string }
  | { cause: "failed"; program: string; output: string };

export type LockfileProblem = { why: "lockfile"; path: string } & LockfileFailure;
