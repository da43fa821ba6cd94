import { dispatch, reportFailure } from "./command-line/dispatch.ts";

// Loaded one at a time, so that no command pays for another's imports. The groups are the headings of `--help`.
const COMMANDS = {
  "Set up": {
    init: async () => (await import("./commands/init.ts")).default,
    doctor: async () => (await import("./commands/doctor.ts")).default,
    demo: async () => (await import("./commands/demo.ts")).default,
    deinit: async () => (await import("./commands/deinit.ts")).default,
  },
  "See who is doing what": {
    status: async () => (await import("./commands/status.ts")).default,
    list: async () => (await import("./commands/list.ts")).default,
    watch: async () => (await import("./commands/watch.ts")).default,
    who: async () => (await import("./commands/who.ts")).default,
  },
  "Review, test, commit or undo someone's changes": {
    diff: async () => (await import("./commands/diff.ts")).default,
    run: async () => (await import("./commands/run.ts")).default,
    discard: async () => (await import("./commands/discard.ts")).default,
    undo: async () => (await import("./commands/undo.ts")).default,
    commit: async () => (await import("./commands/commit.ts")).default,
    pull: async () => (await import("./commands/pull.ts")).default,
    switch: async () => (await import("./commands/switch.ts")).default,
    restore: async () => (await import("./commands/restore.ts")).default,
    assign: async () => (await import("./commands/assign.ts")).default,
  },
  "Open pull requests": {
    branch: async () => (await import("./commands/branch.ts")).default,
    push: async () => (await import("./commands/push.ts")).default,
  },
  "Work beside others": {
    "set-task": async () => (await import("./commands/set-task.ts")).default,
    lifecycle: async () => (await import("./commands/lifecycle.ts")).default,
    name: async () => (await import("./commands/name.ts")).default,
    send: async () => (await import("./commands/send.ts")).default,
    wait: async () => (await import("./commands/wait.ts")).default,
    claim: async () => (await import("./commands/claim.ts")).default,
    release: async () => (await import("./commands/release.ts")).default,
  },
  "Look back": {
    log: async () => (await import("./commands/log.ts")).default,
    report: async () => (await import("./commands/report.ts")).default,
    export: async () => (await import("./commands/export.ts")).default,
  },
  Maintain: {
    ledger: async () => (await import("./commands/ledger.ts")).default,
    reconcile: async () => (await import("./commands/reconcile.ts")).default,
  },
};

export function main(argv: string[]): Promise<void> {
  // Only these write through the stream, and merely naming `process.stdout` would cost `status` a fifth of its time.
  if (argv[0] === "log" || argv[0] === "watch") {
    process.stdout.on("error", (error) => {
      reportFailure(error);
      process.exit();
    });
  }
  return dispatch(COMMANDS, argv);
}
