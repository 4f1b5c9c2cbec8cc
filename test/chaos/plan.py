"""What the load sends for each number, which is also what the checker expects."""

ROWS_A_FILE = 20


def completes(key):
    return key % 10 != 0


def has_bad_write(key):
    return key % 50 == 7


def file_name(number):
    return f"orders_part{number}.csv"
