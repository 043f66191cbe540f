"""slow_line.py ADDRESS TARGET PORT MS: passes ADDRESS:PORT on to TARGET:PORT, MS late each way."""

import asyncio
import sys

address, target, port, delay_ms = sys.argv[1:]


async def carry(reader, writer):
    loop = asyncio.get_running_loop()
    on_the_way = asyncio.Queue()

    async def deliver():
        while True:
            due, data = await on_the_way.get()
            await asyncio.sleep(due - loop.time())
            if not data:
                return writer.close()
            writer.write(data)

    delivery = asyncio.create_task(deliver())
    try:
        while data := await reader.read(1 << 20):
            on_the_way.put_nowait((loop.time() + int(delay_ms) / 1000, data))
    finally:
        on_the_way.put_nowait((0, b""))
        await delivery


async def connect(near_reader, near_writer):
    far_reader, far_writer = await asyncio.open_connection(target, port)
    await asyncio.gather(
        carry(near_reader, far_writer), carry(far_reader, near_writer), return_exceptions=True
    )


async def main():
    server = await asyncio.start_server(connect, address, port)
    await server.serve_forever()


asyncio.run(main())
