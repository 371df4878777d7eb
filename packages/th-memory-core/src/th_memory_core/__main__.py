"""What a hook starts when a conversation ends. The hooks package does not depend on the CLI, so this is in core."""

import sys

from th_memory_core import Memory, ThMemoryError, capture

try:
    with Memory(sys.argv[1]) as memory:
        memory.distill()
except ThMemoryError as error:
    capture.note_problem("distill", str(error), store_path=sys.argv[1])
    sys.exit(1)
