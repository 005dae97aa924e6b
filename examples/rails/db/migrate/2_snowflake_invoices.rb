# frozen_string_literal: true

# Gives an existing table Snowflake keys. Its rows keep theirs.
class SnowflakeInvoices < ActiveRecord::Migration[6.1]
  def up
    execute "SELECT snowflake_convert('invoices', 'id', dc => 1, worker => 2)"
  end

  def down
    raise ActiveRecord::IrreversibleMigration, 'see "Going back" in docs/guides/migrating.md'
  end
end
