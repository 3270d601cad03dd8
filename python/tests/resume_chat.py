"""Resumes the saved run on standard input, as another process of an app would, and prints what ran."""

import importlib
import os
import sys

import dogwood


def refund(amount: int) -> str:
    print("refund", amount)
    return "refunded elsewhere"


def note(text: str) -> str:
    print("note", text)
    return "noted elsewhere"


framework, url, session = sys.argv[1:]
client = dogwood.Client(url, agent="support", user="u1", approver_token=os.environ["APPROVER"])
importlib.import_module(f"chat_{framework}").Chat(client, [refund, note], session).resume(sys.stdin.read(), True, False)
