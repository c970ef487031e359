import signal
import sys
import tempfile
from pathlib import Path

from harness import programs
from tour import on_cluster, on_wire


def main(keep: bool) -> None:
    # Each of these unwinds the stack, which stops whatever we started.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    missing = programs.missing(programs.API_PROGRAMS)
    if missing:
        print(f"No control plane: {', '.join(missing)} not found.")
        print("Sending reviews straight to the real server; a local stand-in serves the owner.")
    show = on_wire.show if missing else on_cluster.show

    with (
        tempfile.TemporaryDirectory(prefix="holdfast-demo-") as directory,
        show(programs.holdfast_binary(), Path(directory)) as invitation,
    ):
        if keep:
            try:
                print(f"\nStill running; Ctrl-C cleans up. In another terminal:\n{invitation}")
                signal.pause()
            except KeyboardInterrupt:
                pass
    print(
        "\nCleaned up." if keep else "\nCleaned up. To try your own manifests: scripts/demo --keep"
    )


try:
    main(keep="--keep" in sys.argv)
except KeyboardInterrupt:
    sys.exit(130)
except (RuntimeError, TimeoutError) as error:
    sys.exit(f"The demo failed: {error}")
