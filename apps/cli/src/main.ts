import { dispatch, report } from "./dispatch.ts";

// Loaded one at a time, so that no command pays for another's imports.
const COMMANDS = {
  init: async () => (await import("./commands/init.ts")).default,
  deinit: async () => (await import("./commands/deinit.ts")).default,
  doctor: async () => (await import("./commands/doctor.ts")).default,
  status: async () => (await import("./commands/status.ts")).default,
  list: async () => (await import("./commands/list.ts")).default,
  who: async () => (await import("./commands/who.ts")).default,
  "set-task": async () => (await import("./commands/set-task.ts")).default,
  lifecycle: async () => (await import("./commands/lifecycle.ts")).default,
  name: async () => (await import("./commands/name.ts")).default,
  claim: async () => (await import("./commands/claim.ts")).default,
  release: async () => (await import("./commands/release.ts")).default,
  send: async () => (await import("./commands/send.ts")).default,
  wait: async () => (await import("./commands/wait.ts")).default,
  restore: async () => (await import("./commands/restore.ts")).default,
  log: async () => (await import("./commands/log.ts")).default,
  ledger: async () => (await import("./commands/ledger.ts")).default,
  reconcile: async () => (await import("./commands/reconcile.ts")).default,
  watch: async () => (await import("./commands/watch.ts")).default,
  report: async () => (await import("./commands/report.ts")).default,
  export: async () => (await import("./commands/export.ts")).default,
  demo: async () => (await import("./commands/demo.ts")).default,
};

export function main(argv: string[]): Promise<void> {
  process.stdout.on("error", (error) => {
    report(error);
    process.exit();
  });
  return dispatch(COMMANDS, argv);
}
