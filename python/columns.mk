# The Django and SQLAlchemy adapters.
.PHONY: test-columns bench-tokens bench-python-columns

test-columns: develop
	scripts/with-postgres scripts/with-python pytest python/tests/columns

bench-tokens: develop
	$(call record,scripts/with-python python bench/python/tokens.py)

bench-python-columns: develop
	$(call record,scripts/with-python python bench/python/columns.py)
