// The first process of a client's namespaces:  relay.ts PORT SOCKET COMMAND...
// It leads a loopback port to the test's Unix socket, and runs the command.
import { dlopen } from "bun:ffi";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";

const AF_INET = 2;
const SOCK_DGRAM = 2;
const SIOCSIFFLAGS = 0x8914;
const IFF_UP = 1;

/** A new namespace has its loopback down, and a bare machine has no `ip` to bring it up. */
function raiseLoopback(): void {
  const { symbols: libc } = dlopen("libc.so.6", {
    socket: { args: ["int", "int", "int"], returns: "int" },
    ioctl: { args: ["int", "u64", "buffer"], returns: "int" },
    close: { args: ["int"], returns: "int" },
  });
  // A `struct ifreq`: sixteen bytes of name, then the flags.
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeUInt16LE(IFF_UP, 16);
  const socket = libc.socket(AF_INET, SOCK_DGRAM, 0);
  if (libc.ioctl(socket, SIOCSIFFLAGS, request) !== 0) throw new Error("Cannot bring the loopback interface up");
  libc.close(socket);
}

const [port, modelSocket, ...command] = process.argv.slice(2);
if (!port || !modelSocket) throw new Error("Usage: relay.ts PORT SOCKET COMMAND...");
if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Refusing to run a client where an interface other than loopback is up");
}
raiseLoopback();

const server = createServer((client) => {
  const model = connect(modelSocket);
  // A reset on one side is passed on to the other, which reports it in its own way.
  client.on("error", () => model.destroy());
  model.on("error", () => client.destroy());
  client.pipe(model).pipe(client);
});
await once(server.listen(Number(port), "127.0.0.1"), "listening");

process.exit(await Bun.spawn(command, { stdio: ["inherit", "inherit", "inherit"] }).exited);
