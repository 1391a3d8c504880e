# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The rows of +usage --json+ and +usage --csv+.
      # @api private
      class UsageRecords
        UNKNOWN = "(unknown)"
        ESTIMATE = %i[uncosted_tokens unpriced_tokens unpriced_searches].freeze
        SESSION = %i[title project_path].freeze

        def initialize(report)
          @report = report
        end

        def json(row)
          name = row.group.values.map { |value| value || UNKNOWN }.join(" / ")
          { group: name, **figures(row), unpriced_models: row.estimate.unpriced_models, keys: row.group,
            **details(row) }
        end

        # The names of the columns come first, even if there are no rows.
        def table(rows)
          blank = UsageReport::Row.new(group: @report.by.to_h { |key| [key, nil] }, sessions: 0, usage: Usage.new)
          [flat(blank).keys, *rows.map { |row| flat(row).values }]
        end

        private

        def flat(row) = { **row.group, **figures(row), **details(row) }

        def figures(row)
          { sessions: row.sessions, **row.usage.to_h, estimated_cost: row.estimated_cost,
            **row.estimate.to_h.slice(*ESTIMATE) }
        end

        def details(row)
          { **(row.group.key?(:session) ? fields(@report.session_of(row), SESSION) : {}),
            **(row.group.key?(:block) ? fields(row.block, UsageReport::Block.members) : {}) }
        end

        def fields(object, names) = names.to_h { |name| [name, object&.public_send(name)] }
      end
    end
  end
end
