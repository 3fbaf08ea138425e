import asyncio
import threading

from ordwatchd.runtime.mailbox import Mailbox


def test_results_from_other_threads_come_in_order_and_one_that_raises_loses_no_other():
    async def run():
        mailbox, heard, errors, done = Mailbox(), [], [], asyncio.Event()
        mailbox.open()
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))

        def post():
            for number in range(1000):
                mailbox.post(lambda number=number: heard.append(number // (number != 500)))
            mailbox.post(done.set)

        threading.Thread(target=post).start()
        await asyncio.wait_for(done.wait(), 60)
        assert (heard, len(errors)) == ([*range(500), *range(501, 1000)], 1)
        mailbox.post(lambda: heard.append("last"))
        await mailbox.flush()
        assert heard[-1] == "last"

    asyncio.run(run())
