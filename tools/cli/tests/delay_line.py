"""Delays packets between two TUN devices, for kernels that have no netem.

Usage: delay_line.py DEVICE DEVICE MILLISECONDS. Prints a line once the devices exist.
"""

import collections
import fcntl
import os
import select
import struct
import sys
import time

TUNSETIFF = 0x400454CA
IFF_TUN_WITHOUT_HEADER = 0x1001


def open_tun(name):
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN_WITHOUT_HEADER))
    return device


def main():
    near, far = open_tun(sys.argv[1]), open_tun(sys.argv[2])
    delay = float(sys.argv[3]) / 1000
    print("ready", flush=True)
    in_flight = collections.deque()
    while True:
        patience = max(0, in_flight[0][0] - time.monotonic()) if in_flight else None
        for device in select.select([near, far], [], [], patience)[0]:
            other = far if device == near else near
            in_flight.append((time.monotonic() + delay, other, os.read(device, 65536)))
        while in_flight and in_flight[0][0] <= time.monotonic():
            _, device, packet = in_flight.popleft()
            try:
                os.write(device, packet)
            except OSError:
                continue  # That end is down, so the packet is lost.


if __name__ == "__main__":
    main()
