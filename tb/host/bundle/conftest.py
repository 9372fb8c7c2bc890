from tb.board.fixtures import boards, bundles  # noqa: F401
