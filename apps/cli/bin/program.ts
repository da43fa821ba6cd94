// The entry point of the compiled program, which is the hook or the `agents` command by the name that it is run under.
const argv = process.argv.slice(2);

if (argv[0] === "--move-head") import("@abreast/engine").then(({ serveMove }) => serveMove());
else if (/(^|\/)agent-hook$/.test(process.argv0)) import("../src/hook/run.ts").then(({ runHook }) => runHook(argv[0]));
else import("../src/main.ts").then(({ main }) => main(argv));
