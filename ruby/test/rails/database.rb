# frozen_string_literal: true

require "chacha20blake3/active_record"
require "tempfile"

# DATABASE is sqlite3, or postgresql under scripts/with-postgres.
POSTGRESQL = ENV.fetch("DATABASE", "sqlite3") == "postgresql"
if POSTGRESQL
  ActiveRecord::Base.establish_connection(adapter: "postgresql")
else
  # Django opens this file too. It is removed when Ruby exits.
  SQLITE_FILE = Tempfile.new
  ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: SQLITE_FILE.path,
                                          pragmas: { journal_mode: :memory, synchronous: :off })
end
ActiveRecord::Migration.verbose = false

class ApplicationRecord < ActiveRecord::Base
  self.abstract_class = true
end
