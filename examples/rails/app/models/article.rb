# frozen_string_literal: true

# A model with a Snowflake key. The database generates it, so nothing here is needed to insert.
class Article < ActiveRecord::Base
  # Keys and references go into JSON as strings, because JavaScript would round them as numbers.
  def serializable_hash(options = nil)
    super.to_h { |name, value| [name, name.match?(/(\A|_)id\z/) ? value&.to_s : value] }
  end
end
