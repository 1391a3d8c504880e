# frozen_string_literal: true

module Agent
  module Sessions
    Request = Data.define(:session, :estimate, :at, :model, :branch, :usage, :tier, :web_searches)

    # One call to a model, in the session or subagent that it counts for. Where an agent records only the sum of several
    # calls, it is that sum. +at+ is the session's last change if the log gives no time.
    class Request
      include JsonShape

      # @return [Float, nil] in dollars; +nil+ if it has no price
      def estimated_cost = estimate.cost

      # @return [Hash{String => Object}] a row of <tt>usage --requests</tt>
      def as_json(_options = nil) = Request.session_fields(session).merge(own_fields)

      # @api private
      def self.session_fields(session)
        JsonShape.plain({ agent: session.agent, session_id: session.id, uid: session.uid, parent_id: session.parent_id,
                          project_path: session.project_path })
      end

      # A home has many thousands of these, so they are spelled out.
      # @api private
      def own_fields
        { "at" => at&.iso8601(3), "branch" => branch, "model" => model, "tier" => tier.name,
          **usage.to_h.transform_keys(&:name), "web_searches" => web_searches, "estimated_cost" => estimated_cost,
          "unpriced_tokens" => estimate.unpriced_tokens }
      end
    end
  end
end
