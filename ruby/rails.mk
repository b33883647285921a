.PHONY: test-rails bench-rails

RAILS_TESTS := $(RUN_RUBY) -e 'Dir["./ruby/test/rails/*_test.rb"].each { require _1 }'

# One test has Django search a table, so this needs the Python package too.
test-rails: compile develop
	DATABASE=sqlite3 scripts/with-rails scripts/with-python $(RAILS_TESTS)
	DATABASE=postgresql scripts/with-rails scripts/with-python scripts/with-postgres $(RAILS_TESTS)

bench-rails: compile
	$(call record,scripts/with-rails $(RUN_RUBY) bench/ruby/columns.rb)
